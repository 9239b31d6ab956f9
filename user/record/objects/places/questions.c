#include "record/objects/places/questions.h"

#include <sys/socket.h>

#include "base/io.h"
#include "base/log.h"

#define MAX_WAITING 16384
/* A process that ends takes its names along, so a poll comes after a hundredth of its age. */
#define AGE_IN_POLLS 100
#define MIN_POLL_INTERVAL (10 * MILLISECOND)
#define MAX_POLL_INTERVAL (200 * MILLISECOND)
#define PATIENCE ((QUESTIONNAIRE_SECONDS + 1) * SECOND)
#define SHUNNING (5 * SECOND)
#define RESTART_DELAY SECOND

static void open_sockets(struct questions *questions)
{
	int pair[2] = { -1, -1 };

	socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair);
	fcntl(pair[0], F_SETFL, O_NONBLOCK);
	questions->socket = pair[0];
	questions->readers_socket = pair[1];
}

void questions_init(struct questions *questions, struct runtime_processes *processes,
		    struct places *places)
{
	*questions = (struct questions){ processes, places };
	open_sockets(questions);
	processes->sampler->state->awaits_places = true;
}

void questions_free(struct questions *questions)
{
	if (!questions->processes)
		return;
	close_at(&questions->socket);
	close_at(&questions->readers_socket);
	vec_free(&questions->waiting);
	vec_free(&questions->sent);
	vec_free(&questions->failed);
}

void questions_add(struct questions *questions, const struct place_event *event)
{
	const struct watched_process *process =
		runtime_processes_get(questions->processes, event->process);
	struct waiting_question new = { event->process, monotonic_now(), { event->header.key } };

	if (registry_revive(&questions->places->registry, event->header.key) || !process)
		return;
	memcpy(new.question.words, event->question, sizeof(event->question));
	if (questions->waiting.len < MAX_WAITING)
		vec_push(&questions->waiting, new);
	else
		vec_push(&questions->failed, event->header.key);

	int64_t age = clock_read(CLOCK_BOOTTIME) - (int64_t)process->sighting.start_time;
	int64_t interval = MIN(MAX(age / AGE_IN_POLLS, MIN_POLL_INTERVAL), MAX_POLL_INTERVAL);

	questions->poll_at = MIN(questions->poll_at ?: INT64_MAX, new.asked_at + interval);
	questions->processes->sampler->state->awaits_places = false;
}

static void reader_ended(void *context, const struct job_request *request,
			 const struct job_reply *reply, int fd)
{
	struct questions *questions = context;
	int socket = (int)request->key;

	if (socket != questions->readers_socket) {
		close(socket);
		return;
	}
	questions->has_reader = false;
	questions->next_reader_at = reply->error == -EALREADY ? 0 : monotonic_now() + RESTART_DELAY;
}

static void take_message(struct questions *questions, struct cursor message)
{
	while (message.left && questions->answered < questions->sent.len) {
		const struct waiting_question *asked = &questions->sent.at[questions->answered];
		const struct watched_process *process =
			runtime_processes_get(questions->processes, asked->process);
		uint64_t place = cursor_uint(&message, sizeof(place));
		struct cursor description = cursor_split(&message, cursor_uint(&message, 8));

		if (place != asked->question.place)
			return;
		questions->answered++;
		if (!process || !places_add(questions->places, place,
					    process->found->for_bpf.runtime, description))
			vec_push(&questions->failed, place);
	}
}

static void take_answers(struct questions *questions)
{
	autofree char *message = must_malloc(MAX_ANSWERS_SIZE);

	for (size_t i = 0; i <= MAX_QUESTIONS; i++) {
		ssize_t size = recv(questions->socket, message, MAX_ANSWERS_SIZE, 0);

		if (size <= 0)
			return;
		take_message(questions, cursor_over(message, size));
	}
}

/*
 * The other processes' names must not wait behind one that keeps its memory locked. The reader may
 * be stuck in the kernel, so it is left with its socket, and another takes over.
 */
static void give_up(struct questions *questions, int64_t now)
{
	struct watched_process *process =
		runtime_processes_get(questions->processes, questions->sent.at->process);

	if (process) {
		log_debug("the memory of process %u was not read in time", process->sighting.pid);
		process->shunned_until = now + SHUNNING;
	}
	while (questions->answered < questions->sent.len)
		vec_push(&questions->failed,
			 questions->sent.at[questions->answered++].question.place);
	close(questions->socket);
	if (!questions->has_reader)
		close(questions->readers_socket);
	questions->has_reader = false;
	open_sockets(questions);
}

/* Moves the oldest question, and others about its process, from `waiting` to `sent`. */
static void choose_questions(struct questions *questions)
{
	uint64_t process = questions->waiting.at->process;
	size_t kept = 0;

	questions->sent.len = questions->answered = 0;
	vec_each(waiting, &questions->waiting) {
		if (waiting->process == process && questions->sent.len < MAX_QUESTIONS)
			vec_push(&questions->sent, *waiting);
		else
			questions->waiting.at[kept++] = *waiting;
	}
	questions->waiting.len = kept;
}

static bool send_questions(struct questions *questions, int64_t now)
{
	const struct watched_process *process =
		runtime_processes_get(questions->processes, questions->sent.at->process);

	if (!process || !process->reader || process->shunned_until > now)
		return false;

	struct questionnaire asked = { process->key, process->found->for_bpf.runtime };

	memcpy(asked.layout, process->found->layout, sizeof(asked.layout));
	vec_each(sent, &questions->sent)
		asked.questions[asked.count++] = sent->question;
	questions->sent_at = now;
	return !send_message(questions->socket, &asked, sizeof(asked), process->memory);
}

static bool awaits_answers(const struct questions *questions)
{
	return questions->answered < questions->sent.len;
}

void questions_prepare_poll(struct questions *questions)
{
	if (questions->poll_at && monotonic_now() >= questions->poll_at) {
		questions->poll_at = 0;
		questions->processes->sampler->state->awaits_places = true;
	}
}

void questions_poll(struct questions *questions, bool has_answers)
{
	int64_t now = monotonic_now();

	if (has_answers)
		take_answers(questions);
	if (awaits_answers(questions) && now >= questions->sent_at + PATIENCE)
		give_up(questions, now);
	if (questions->socket < 0 && questions->waiting.len)
		open_sockets(questions);
	while (!awaits_answers(questions) && questions->waiting.len) {
		choose_questions(questions);
		if (send_questions(questions, now))
			break;
		vec_each(sent, &questions->sent)
			vec_push(&questions->failed, sent->question.place);
		questions->sent.len = 0;
	}
	if (awaits_answers(questions) && !questions->has_reader &&
	    now >= questions->next_reader_at) {
		questions->has_reader = true;
		helper_submit_list(questions->processes->helper,
				   &(struct job_request){ .kind = JOB_READER,
							  .key = questions->readers_socket,
							  .list_length = 1 },
				   questions->readers_socket, reader_ended, questions);
	}
}

int64_t questions_deadline(const struct questions *questions)
{
	int64_t deadline = questions->poll_at ?: INT64_MAX;

	if (!awaits_answers(questions))
		return questions->waiting.len ? 0 : deadline;
	return MIN(deadline, questions->has_reader ? questions->sent_at + PATIENCE
						   : questions->next_reader_at);
}

bool questions_are_open(const struct questions *questions, int64_t asked_by)
{
	int64_t oldest = awaits_answers(questions) ? questions->sent.at->asked_at
			 : questions->waiting.len  ? questions->waiting.at->asked_at
						   : INT64_MAX;

	return oldest < asked_by && monotonic_now() - oldest < 2 * PATIENCE;
}

void questions_retry(struct questions *questions)
{
	vec_each(place, &questions->failed)
		registry_ask_again(&questions->places->registry, *place);
	vec_free(&questions->failed);
}
