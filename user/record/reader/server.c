#include "record/reader/server.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/clock.h"
#include "base/confine.h"
#include "base/io.h"

#define IDLE_SECONDS 5
/* The largest description still fits in a message that holds this much. */
#define FULL_MESSAGE_SIZE (16U << 10)

struct session {
	const struct runtime_reader *reader;
	struct questionnaire asked;
	struct description descriptions[MAX_QUESTIONS];
	struct target_memory memory;
	struct memo memo;
	int memory_file;
};

static struct inquiry begin_inquiry(struct session *session, size_t number)
{
	memory_begin(&session->memory);
	return (struct inquiry){ &session->memory, session->asked.process, session->asked.layout,
				 session->asked.questions[number].words, &session->memo };
}

static bool describe(struct session *session, size_t number, struct description *description)
{
	struct inquiry inquiry = begin_inquiry(session, number);

	description->bytes.len = description->frame_count = 0;
	return session->reader->describe(&inquiry, description) && !session->memory.failed;
}

static bool confirm(struct session *session, size_t number)
{
	const struct buf *first = &session->descriptions[number].bytes;
	struct inquiry inquiry = begin_inquiry(session, number);
	autovec struct description second = {};

	if (session->reader->still_holds)
		return session->reader->still_holds(&inquiry) && !session->memory.failed;
	return describe(session, number, &second) && second.bytes.len == first->len &&
	       !memcmp(second.bytes.at, first->at, first->len);
}

static int answer(struct session *session, int socket)
{
	size_t count = MIN(session->asked.count, MAX_QUESTIONS);
	autobuf struct buf message = {};
	int error = 0;

	memory_refresh(&session->memory);
	for (size_t i = 0; i < count; i++)
		if (!describe(session, i, &session->descriptions[i]))
			session->descriptions[i].bytes.len = 0;
	memory_refresh(&session->memory);
	for (size_t i = 0; i < count && !error; i++) {
		const struct buf *bytes = &session->descriptions[i].bytes;
		struct answer_header header = { session->asked.questions[i].place,
						bytes->len && confirm(session, i) ? bytes->len
										  : 0 };

		buf_add(&message, &header, sizeof(header));
		buf_add(&message, bytes->at, header.size);
		if (message.len >= FULL_MESSAGE_SIZE || i == count - 1) {
			error = send_message(socket, message.at, message.len, -1);
			message.len = 0;
		}
	}
	return error;
}

static void kill_self_after(unsigned seconds)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_sec = seconds }, NULL);
}

int reader_serve(reader_finder *reader_of, int socket, int other)
{
	autofree struct session *session = must_calloc(1, sizeof(*session));
	int64_t end = monotonic_now() + READER_SECONDS * SECOND;

	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ IDLE_SECONDS },
		   sizeof(struct timeval));
	session->memory.fetch = memory_fetch_from_file;
	session->memory.source = &session->memory_file;

	int error = confine_server((int[]){ socket, other }, 2, 2 * READER_SECONDS);

	while (!error && monotonic_now() < end &&
	       !receive_message(socket, &session->asked, sizeof(session->asked),
				&session->memory_file)) {
		kill_self_after(QUESTIONNAIRE_SECONDS);
		session->reader = reader_of(session->asked.runtime);
		error = session->reader ? answer(session, socket) : -EINVAL;
		close_at(&session->memory_file);
		kill_self_after(0);
	}
	for (size_t i = 0; i < MAX_QUESTIONS; i++)
		free(session->descriptions[i].bytes.at);
	memo_free(&session->memo);
	return error;
}
