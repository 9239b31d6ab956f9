#include "ship/otlp/settings.h"

#include "base/log.h"
#include "base/text.h"
#include "ship/headers.h"

#define PREFIX "OTEL_EXPORTER_OTLP_"
#define VARIABLE(name) first_set(PREFIX "PROFILES_" name, PREFIX name)
#define MILLISECONDS_IN_SECOND 1000

/* An empty variable counts as unset. */
static const char *value_of(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value ? value : NULL;
}

static const char *first_set(const char *for_profiles, const char *for_all)
{
	return value_of(for_profiles) ? for_profiles : for_all;
}

static bool read_path(const char *variable, const char **path)
{
	*path = value_of(variable);
	if (!*path || !access(*path, R_OK))
		return true;
	log_error("cannot read %s, which $%s names: %m", *path, variable);
	return false;
}

static bool read_compression(const char *variable, bool *sends_plain)
{
	const char *value = value_of(variable) ?: "gzip";

	*sends_plain = !strcasecmp(value, "none");
	if (*sends_plain || !strcasecmp(value, "gzip"))
		return true;
	log_error("$%s must be gzip or none", variable);
	return false;
}

static bool read_timeout(const char *variable, long *seconds)
{
	uint64_t milliseconds;

	if (!value_of(variable))
		return true;
	if (!text_to_uint(value_of(variable), INT32_MAX, &milliseconds)) {
		log_error("$%s must be a number of milliseconds", variable);
		return false;
	}
	*seconds = (long)howmany(milliseconds, MILLISECONDS_IN_SECOND);
	return true;
}

bool otlp_settings_apply(struct sender *sender)
{
	struct http_request *request = &sender->request;

	return headers_read_variable(&sender->headers, VARIABLE("HEADERS")) &&
	       read_path(VARIABLE("CERTIFICATE"), &request->authority_path) &&
	       read_path(VARIABLE("CLIENT_CERTIFICATE"), &request->certificate_path) &&
	       read_path(VARIABLE("CLIENT_KEY"), &request->key_path) &&
	       read_compression(VARIABLE("COMPRESSION"), &sender->sends_plain) &&
	       read_timeout(VARIABLE("TIMEOUT"), &request->patience_seconds);
}
