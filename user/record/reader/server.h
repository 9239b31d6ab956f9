/* The reader's process, and the messages between it and the recorder. */
#pragma once

#include "record/reader/reader.h"

/* It ends after this long, so that its memory is freed and its CPU time is counted. */
#define READER_SECONDS 20
/* It is killed if one questionnaire takes longer, as when the target's memory is locked. */
#define QUESTIONNAIRE_SECONDS 1
#define MAX_QUESTIONS 128
#define MAX_ANSWERS_SIZE (160U << 10)

struct question {
	uint64_t place;
	uint64_t words[QUESTION_WORDS];
};

/* Questions about one process. The descriptor of its memory comes with them. */
struct questionnaire {
	uint64_t process;
	uint32_t runtime, count;
	uint64_t layout[READER_LAYOUT_WORDS];
	struct question questions[MAX_QUESTIONS];
};

/*
 * Each question gets an answer, in order, and a message holds one or more of them. An answer is
 * this, followed by the bytes of a struct description. A place that could not be read has none.
 */
struct answer_header {
	uint64_t place, size;
};

/* Confines this process, and answers until it is idle or old. It keeps `other` open as well. */
int reader_serve(reader_finder *reader_of, int socket, int other);
