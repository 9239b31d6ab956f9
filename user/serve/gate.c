#include "serve/gate.h"

#include "base/text.h"
#include "serve/permission.h"
#include "serve/responses.h"

#define BEARER "Bearer "
/* The page leaves Authorization to the browser, which may need it for a proxy's own password. */
#define PAGE_TOKEN_HEADER "Flamelog-Token"

const char *gate_header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name) ?: "";
}

/* A browser asks its user for a password, and a program sends a bearer token. */
static bool has_token(const struct access *access, struct MHD_Connection *connection)
{
	const char *given = gate_header(connection, "Authorization");
	char *password = NULL;

	if (access_has_token(access, gate_header(connection, PAGE_TOKEN_HEADER)))
		return true;
	if (!strncasecmp(given, BEARER, strlen(BEARER)))
		return access_has_token(access, given + strlen(BEARER));
	MHD_free(MHD_basic_auth_get_username_password(connection, &password));

	bool is_right = access_has_token(access, password ?: "");

	MHD_free(password);
	return is_right;
}

/* A forwarded request arrives on a proxy's socket, whose owner says nothing about the client. */
static bool was_forwarded(struct MHD_Connection *connection)
{
	static const char *const marks[] = { "Forwarded",	  "Via",
					     "X-Forwarded-For",	  "X-Forwarded-Host",
					     "X-Forwarded-Proto", "X-Real-IP" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (MHD_lookup_connection_value(connection, MHD_HEADER_KIND, marks[i]))
			return true;
	return false;
}

enum standing gate_standing(const struct access *access, struct MHD_Connection *connection,
			    const struct peer *peer)
{
	if (has_token(access, connection))
		return STANDING_LET_IN;
	if (access->token_is_required || peer->user == NO_USER || was_forwarded(connection))
		return STANDING_STRANGER;
	if (peer_is_owner(peer))
		return STANDING_LET_IN;
	return access->archives.len ? STANDING_LOCAL_USER : STANDING_STRANGER;
}

bool gate_is_from_another_site(struct MHD_Connection *connection)
{
	return ends_with(gate_header(connection, "Sec-Fetch-Site"), "-site") &&
	       !streq(gate_header(connection, "Sec-Fetch-Dest"), "document");
}

enum MHD_Result gate_refuse(const struct access *access, struct MHD_Connection *connection)
{
	if (access->token_is_required)
		return respond_with_challenge(
			connection, true,
			"give the server's token, as a bearer token or as the "
			"password of any user");
	return respond_with_challenge(
		connection, false,
		access->archives.len && !was_forwarded(connection)
			? "open the link that `flamelog serve` printed, or give its token as a "
			  "bearer "
			  "token. Only a user who can read the archive's files needs neither"
			: "open the link that `flamelog serve` printed, or give its token as a "
			  "bearer "
			  "token");
}

static int check_permission(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		if (!user_could_read(strtoul(argv[0], NULL, 10), argv[i]))
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

const struct route permission_route = { .command = "serve",
					.run = check_permission,
					.is_shared = true };

name_vec permission_arguments(const struct access *access, uid_t user)
{
	name_vec arguments = {};

	vec_push(&arguments, must_asprintf("%u", user));
	vec_each(archive, &access->archives)
		vec_push(&arguments, must_strdup(*archive));
	return arguments;
}
