#include "top/browser.h"

#include "top/screen.h"
#include "view/core/caveats.h"
#include "view/core/figures.h"

#define POLL_MILLISECONDS 500

struct visit {
	struct page_request request;
	struct position position;
};

struct browser {
	const struct browser_options *options;
	VEC(struct visit) visits; /* The last one is on the screen. */
	struct time_span held;	  /* The time that the archive holds, in whole seconds. */
	int64_t window, end;
	bool is_recording, follows, is_stale, is_new_page;
	struct page page;
};

static int check_recording(struct browser *browser)
{
	return browser->options->is_recording(browser->options->context, &browser->is_recording);
}

static int look_at_archive(struct browser *browser)
{
	/*
	 * Listing a long archive is slow, so only the time that is new since the last look is
	 * listed.
	 */
	struct time_span unseen = { MAX(browser->held.end - MINUTE, 0), INT64_MAX }, extent;
	int error = check_recording(browser);

	if (error)
		return error;
	/* Do not follow minutes from a clock that was far ahead. */
	if (browser->is_recording)
		unseen.end = clock_read(CLOCK_REALTIME) + HOUR;
	error = source_extent(browser->options->selection, unseen, &extent);
	if (error || !span_length(extent))
		return error;

	/* A second that is still being recorded would change under the user's eyes. */
	int64_t rest = browser->is_recording ? 0 : SECOND - 1;

	browser->held = (struct time_span){ browser->held.start ?: extent.start / SECOND * SECOND,
					    (extent.end + rest) / SECOND * SECOND };
	if (browser->follows && browser->end != browser->held.end) {
		browser->end = browser->held.end;
		browser->is_stale = true;
	}
	return 0;
}

static int refresh_page(struct browser *browser)
{
	struct selection selection = *browser->options->selection;
	struct visit *visit = &vec_last(&browser->visits);
	int error = 0;

	selection.span = (struct time_span){ browser->end - browser->window, browser->end };
	page_free(&browser->page);
	if (browser->end)
		error = page_compute(&selection, browser->options->weight, &visit->request,
				     &browser->page);
	else
		browser->page.notice = must_strdup("Waiting for the first samples.");
	if (browser->is_new_page) {
		size_t line = browser->page.first_of_interest;

		visit->position =
			(struct position){ line, line - MIN(line, screen_line_count() / 2) };
	}
	browser->is_stale = browser->is_new_page = false;
	return error;
}

static int draw(struct browser *browser)
{
	struct visit *visit = &vec_last(&browser->visits);
	int error = browser->follows ? check_recording(browser) : 0;

	if (error)
		return error;

	bool is_live = browser->follows && browser->is_recording;
	autofree char *title =
		browser->end ? must_asprintf("%s  %s to %s  %s", is_live ? "live" : "past",
					     time_text(browser->end - browser->window).text,
					     time_text(browser->end).text + strlen("2026-12-25 "),
					     round_duration_text(browser->window).text)
			     : must_strdup("live");

	screen_draw(title, &visit->request, &browser->page, &visit->position);
	return 0;
}

static void go_to_time(struct browser *browser, int64_t end)
{
	browser->follows = end >= browser->held.end;
	browser->end = MIN(MAX(end, browser->held.start + browser->window), browser->held.end);
	browser->is_stale = true;
}

static void change_window(struct browser *browser, int direction)
{
	static const int seconds[] = { 1, 2, 5, 10, 30, 60, 300, 600, 1800, 3600 };
	int64_t chosen = browser->window;

	for (size_t i = 0; i < ARRAY_SIZE(seconds); i++) {
		int64_t window = seconds[direction > 0 ? ARRAY_SIZE(seconds) - 1 - i : i] * SECOND;

		if (COMPARE(window, browser->window) == direction)
			chosen = window;
	}
	browser->window = chosen;
	browser->is_stale = true;
}

/* Opens the page for the line under the cursor. */
static void go_into(struct browser *browser, bool annotates)
{
	struct visit next = vec_last(&browser->visits);

	if (next.position.cursor >= browser->page.lines.len)
		return;

	const struct page_line *line = &browser->page.lines.at[next.position.cursor];

	if (line->function) {
		next.request.kind = annotates ? PAGE_INSTRUCTIONS : PAGE_CALLERS;
		snprintf(next.request.function, sizeof(next.request.function), "%s",
			 line->function);
	} else if (!annotates && (line->pid || line->pod)) {
		next.request.kind = PAGE_FUNCTIONS;
		next.request.pid = line->pid ?: next.request.pid;
		next.request.tid = line->tid;
		if (line->pod)
			snprintf(next.request.pod, sizeof(next.request.pod), "%s", line->pod);
	} else {
		return;
	}
	vec_push(&browser->visits, next);
	browser->is_stale = browser->is_new_page = true;
}

static void show_list(struct browser *browser, enum page_kind kind)
{
	while (vec_last(&browser->visits).request.kind >= LIST_PAGE_COUNT)
		browser->visits.len--;
	vec_last(&browser->visits).request.kind = kind;
	browser->is_stale = browser->is_new_page = true;
}

static void act(struct browser *browser, enum action action)
{
	struct visit *visit = &vec_last(&browser->visits);
	size_t *cursor = &visit->position.cursor;
	size_t step = action == ACTION_UP || action == ACTION_DOWN ? 1 : screen_line_count();

	if (action == ACTION_UP || action == ACTION_PAGE_UP) {
		*cursor -= MIN(*cursor, step);
	} else if (action == ACTION_DOWN || action == ACTION_PAGE_DOWN) {
		*cursor += step;
	} else if (action == ACTION_EARLIER || action == ACTION_LATER) {
		go_to_time(browser,
			   browser->end + (action == ACTION_LATER ? 1 : -1) * browser->window);
	} else if (action == ACTION_FIRST || action == ACTION_LATEST) {
		go_to_time(browser, action == ACTION_FIRST ? 0 : INT64_MAX);
	} else if (action == ACTION_WIDEN || action == ACTION_NARROW) {
		change_window(browser, action == ACTION_WIDEN ? 1 : -1);
	} else if (action == ACTION_ENTER || action == ACTION_ANNOTATE) {
		go_into(browser, action == ACTION_ANNOTATE);
	} else if (action == ACTION_BACK && browser->visits.len > 1) {
		browser->visits.len--;
		browser->is_stale = true;
	} else if (action == ACTION_NEXT_LIST) {
		show_list(browser, (MIN(visit->request.kind, PAGE_PODS) + 1) % LIST_PAGE_COUNT);
	} else if (action >= ACTION_LIST) {
		show_list(browser, action - ACTION_LIST);
	}
}

static int update(struct browser *browser, enum action action)
{
	int error = 0;

	/* Disassembling is slow, so that page is refreshed only when a key is pressed. */
	if (action == ACTION_NONE && vec_last(&browser->visits).request.kind != PAGE_INSTRUCTIONS)
		error = look_at_archive(browser);
	act(browser, action);
	if (!error && browser->is_stale)
		error = refresh_page(browser);
	return error ?: draw(browser);
}

int browser_run(const struct browser_options *options)
{
	struct browser browser = { options, .window = options->window, .end = options->end,
				   .follows = !options->end, .is_stale = true };
	enum action action = ACTION_NONE;
	int error = 0;

	if (!screen_open())
		return -ENOTTY;
	vec_push(&browser.visits, (struct visit){});
	while (action != ACTION_QUIT && options->goes_on(options->context)) {
		error = update(&browser, action);
		if (error)
			break;
		action = screen_wait(POLL_MILLISECONDS);
	}
	screen_close();
	page_free(&browser.page);
	vec_free(&browser.visits);
	return error;
}
