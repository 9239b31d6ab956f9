/* The terminal: draws a page, and reads keys as actions. */
#pragma once

#include "top/page.h"

enum action {
	ACTION_NONE,
	ACTION_QUIT,
	ACTION_UP,
	ACTION_DOWN,
	ACTION_PAGE_UP,
	ACTION_PAGE_DOWN,
	ACTION_EARLIER,
	ACTION_LATER,
	ACTION_FIRST,
	ACTION_LATEST,
	ACTION_WIDEN,
	ACTION_NARROW,
	ACTION_ENTER,
	ACTION_BACK,
	ACTION_ANNOTATE,
	ACTION_NEXT_LIST,
	ACTION_LIST, /* plus a page_kind */
};

struct position {
	size_t cursor, first;
};

/* False if the terminal cannot be used. */
bool screen_open(void);
void screen_close(void);

/* How many of a page's lines fit. */
size_t screen_line_count(void);

/* Moves the position so that its cursor is on a line, and in sight. */
void screen_draw(const char *title, const struct page_request *request, const struct page *page,
		 struct position *position);

/* ACTION_NONE after that time, and for a change of size. */
enum action screen_wait(int milliseconds);
