/*
 * Pyroscope cannot say what it has, and would count a profile twice. So an empty file marks
 * each profile before it is sent, and is removed only if the profile was surely not taken.
 */
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/text.h"
#include "ship/pyroscope/destination.h"
#include "ship/pyroscope/services.h"
#include "store/archive/expiry.h"

/* These follow Pyroscope's default limits. The age leaves a margin for it to ingest a minute. */
#define MAX_STACKS 16000
#define MAX_BYTES (4 << 20)
#define MAX_AGE (58 * MINUTE)

#define PATIENCE_SECONDS 30
#define MARK_PREFIX "sent-"
#define MARK_LIFE (2 * HOUR)
#define HTTP_BAD_REQUEST 400
#define HTTP_TOO_LARGE 413
#define HTTP_UNPROCESSABLE 422
#define HTTP_GATEWAY_TIMEOUT 504

struct pyroscope {
	struct destination destination;
	const struct pyroscope_options *options;
	char *tenant_header, *problem;
	struct http_client *client;
	int marks;
	uint64_t profiles_sent, profiles_known;
};

/* Returns false if the profile must be sent again, and true if it was taken or must be skipped. */
static bool judge(struct pyroscope *pyroscope, const char *name, const struct http_reply *reply)
{
	long status = reply->status;

	if (http_succeeded(reply))
		return true;
	if (status == HTTP_BAD_REQUEST || status == HTTP_TOO_LARGE ||
	    status == HTTP_UNPROCESSABLE) {
		log_warning("Pyroscope has refused a profile of %s, which is skipped: %s", name,
			    reply->body.at);
		return true;
	}
	if (status == HTTP_GATEWAY_TIMEOUT || (!status && reply->was_sent)) {
		log_warning("Pyroscope may have taken a profile of %s, so it is not sent again: %s",
			    name, reply->body.at);
		return true;
	}
	pyroscope->problem = must_strdup(reply->body.at);
	return false;
}

static struct http_reply post(const struct pyroscope *pyroscope, const char *name,
			      struct time_span span, const struct buf *profile)
{
	CLEANUP(http_request_free)
	struct http_request request = { "/ingest", .body = profile,
					.patience_seconds = PATIENCE_SECONDS,
					.must_not_repeat = true };
	autofree char *named = must_asprintf("name=%s", name);
	autofree char *from = must_asprintf("from=%ld", span.start / SECOND);
	autofree char *until = must_asprintf("until=%ld", (span.end + SECOND - 1) / SECOND);
	const char *parameters[] = { named, from, until, "format=pprof", "spyName=flamelog" };

	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++)
		vec_push(&request.parameters, parameters[i]);
	vec_push(&request.headers, "Content-Type: application/octet-stream");
	if (pyroscope->tenant_header)
		vec_push(&request.headers, pyroscope->tenant_header);
	return http_post(pyroscope->client, &request);
}

static char *mark_of(const struct pyroscope *pyroscope, const struct metadata *metadata,
		     const char *name, size_t request_number)
{
	autofree char *key =
		must_asprintf("%s\n%s\n%s\n%s\n%zu", pyroscope->options->server.url,
			      pyroscope->options->tenant ?: "", metadata->id, name, request_number);

	return must_asprintf(MARK_PREFIX "%016lx", XXH3_64bits(key, strlen(key)));
}

static void send_once(struct pyroscope *pyroscope, const char *mark, const char *name,
		      struct time_span span, const struct buf *profile)
{
	sigset_t stops, before;

	/* A stop between the mark and the answer would lose the profile. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_BLOCK, &stops, &before);

	autoclose int file =
		openat(pyroscope->marks, mark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (file >= 0) {
		struct http_reply reply = post(pyroscope, name, span, profile);

		pyroscope->profiles_sent += http_succeeded(&reply);
		if (!judge(pyroscope, name, &reply))
			unlinkat(pyroscope->marks, mark, 0);
		free(reply.body.at);
	} else if (errno == EEXIST) {
		pyroscope->profiles_known++;
	} else {
		pyroscope->problem =
			must_asprintf("cannot write to %s: %m", pyroscope->options->state_folder);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
}

static void send_service(struct pyroscope *pyroscope, const struct metadata *metadata,
			 const char *name, struct plain_profile rest)
{
	for (size_t request_number = 0; rest.count && !pyroscope->problem; request_number++) {
		autofree char *mark = mark_of(pyroscope, metadata, name, request_number);
		autobuf struct buf packed = {};
		struct plain_profile next = rest;

		next.count = MIN(rest.count, MAX_STACKS);
		while (pprof_pack_plain(&next, &packed) > MAX_BYTES && next.count > 1) {
			packed.len = 0;
			next.count /= 2;
		}
		send_once(pyroscope, mark, name, next.span, &packed);
		rest.stacks += next.count;
		rest.count -= next.count;
		/*
		 * Pyroscope would take two profiles with the same series and millisecond for
		 * duplicates.
		 */
		rest.span.start += MILLISECOND;
		rest.span.end = MAX(rest.span.end, rest.span.start);
	}
}

static void send_minute(struct pyroscope *pyroscope, const struct chunk *chunk)
{
	const struct metadata *metadata = &chunk->metadata;
	struct destination *destination = &pyroscope->destination;
	struct time_span span = { metadata->minute, metadata->minute + MINUTE };
	CLEANUP(services_free) struct services services;

	if (metadata->spans.len)
		span = (struct time_span){ metadata->spans.at->start,
					   vec_last(&metadata->spans).end };
	services_compute(chunk, &services);
	pyroscope->profiles_sent = pyroscope->profiles_known = 0;
	vec_each(stacks, &services.stacks)
		send_service(pyroscope, metadata,
			     dict_key(&services.names, stacks - services.stacks.at),
			     (struct plain_profile){ &chunk->profile, stacks->at, stacks->len, span,
						     metadata->period });
	if (pyroscope->problem)
		return;
	destination->minutes_sent += pyroscope->profiles_sent > 0;
	destination->samples_sent += pyroscope->profiles_sent ? metadata->stored : 0;
	destination->minutes_skipped += !pyroscope->profiles_sent && pyroscope->profiles_known;
}

static void send_if_due(void *context, struct chunk *chunk)
{
	const struct metadata *metadata = &chunk->metadata;

	if (metadata_is_primary(metadata) && streq(metadata->unit, UNIT_OF_TIME) &&
	    metadata->minute >= clock_read(CLOCK_REALTIME) - MAX_AGE)
		send_minute(context, chunk);
	chunk_free(chunk);
}

static bool send_files(struct destination *destination, const struct file_batch *batch)
{
	struct pyroscope *pyroscope = (struct pyroscope *)destination;

	for (size_t i = 0; i < batch->count && !pyroscope->problem; i++)
		if (!batch->files[i].event_folder)
			file_batch_read(batch, &batch->files[i], send_if_due, pyroscope);
	destination->problem = pyroscope->problem;
	return !pyroscope->problem;
}

/* Removes the marks of profiles too old to send. Removing one early would let it be sent twice. */
static void remove_old_marks(int folder)
{
	CLEANUP(name_vec_free) name_vec names = {};
	autovec VEC(int64_t) times = {};
	autovec time_span_vec written = {};
	struct stat status;

	list_directory(folder, ".", &names);
	vec_each(name, &names) {
		bool is_mark = starts_with(*name, MARK_PREFIX) &&
			       !fstatat(folder, *name, &status, 0) && !status.st_size &&
			       status.st_mtime >= 0 && status.st_mtime < INT64_MAX / SECOND;

		vec_push(&times, is_mark ? status.st_mtime * SECOND : INT64_MAX);
		vec_push(&written, (struct time_span){ vec_last(&times), vec_last(&times) });
	}

	int64_t oldest = expiry_limit(&written, clock_read(CLOCK_REALTIME), MARK_LIFE);

	vec_each(time, &times)
		if (*time < oldest)
			unlinkat(folder, names.at[time - times.at], 0);
}

static bool prepare(struct destination *destination)
{
	struct pyroscope *pyroscope = (struct pyroscope *)destination;

	free(pyroscope->problem);
	pyroscope->problem = NULL;
	remove_old_marks(pyroscope->marks);
	return true;
}

static void close_pyroscope(struct destination *destination)
{
	struct pyroscope *pyroscope = (struct pyroscope *)destination;

	http_close(pyroscope->client);
	close(pyroscope->marks);
	free(pyroscope->tenant_header);
	free(pyroscope->problem);
	free(pyroscope);
}

struct destination *pyroscope_destination(const struct pyroscope_options *options)
{
	struct http_client *client = http_open(options->server, "PYROSCOPE");

	if (!client)
		return NULL;

	int error = make_directories(options->state_folder, 0700);
	int marks = open(options->state_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (marks < 0) {
		log_error("cannot keep what was sent in %s: %s. Name another folder with --state",
			  options->state_folder, strerror(error ? -error : errno));
		http_close(client);
		return NULL;
	}

	struct pyroscope *pyroscope = must_malloc(sizeof(*pyroscope));

	*pyroscope = (struct pyroscope){
		{ "Pyroscope", options->server.url, prepare, send_files, NULL, close_pyroscope,
		  .max_age = MAX_AGE },
		options,
		options->tenant ? must_asprintf("X-Scope-OrgID: %s", options->tenant) : NULL,
		.client = client,
		.marks = marks,
	};
	return &pyroscope->destination;
}
