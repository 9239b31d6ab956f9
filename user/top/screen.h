/* The terminal side of `top`. It draws pages with curses, and turns keys into actions. */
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
	ACTION_LIST, /* ACTION_LIST plus a page_kind shows that list. */
};

/* The line under the cursor, and the first line on the screen. */
struct position {
	size_t cursor, first;
};

/* Takes over the terminal. Returns false if its type is unknown. */
bool screen_open(void);
void screen_close(void);

/* Returns how many of a page's lines fit on the screen. */
size_t screen_line_count(void);

/* Draws the page. It first corrects the position, so that the cursor is on a visible line. */
void screen_draw(const char *title, const struct page_request *request, const struct page *page,
		 struct position *position);

/* Waits for a key. Returns ACTION_NONE if the time runs out or the terminal is resized. */
enum action screen_wait(int milliseconds);
