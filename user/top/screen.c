#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS

#include "top/screen.h"

#include <curses.h>
#include <wchar.h>

#include "analysis/core/function_id.h"
#include "base/log.h"
#include "view/core/name_fit.h"

#define HEADER_LINES 3
#define FOOTER_LINES 2
#define ESCAPE 27
#define DELETE 127
#define ESCAPE_DELAY_MS 50
#define HELP "←→ time  +- window  l latest  Enter into  Esc back  a annotate  q quit"

static const char *const page_names[PAGE_KIND_COUNT] = { "Functions",  "Processes",
							 "Threads",    "Pods",
							 "Callers of", "Instructions of" };

bool screen_open(void)
{
	if (!newterm(NULL, stdout, stdin))
		return false;
	log_before_error(screen_close);
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	set_escdelay(ESCAPE_DELAY_MS);
	return true;
}

void screen_close(void)
{
	log_before_error(NULL);
	/* Logging an error has closed it already, and a second time would move the cursor. */
	if (!isendwin())
		endwin();
}

size_t screen_line_count(void)
{
	return MAX(LINES - HEADER_LINES - FOOTER_LINES, 1);
}

/* Cuts the text at the screen's edge. Returns the column after it. */
static int draw_text(int row, int column, attr_t look, const char *text)
{
	size_t size = strlen(text) + 1;
	autofree wchar_t *characters = must_calloc(size, sizeof(wchar_t));
	size_t count = mbstowcs(characters, text, size), fitting = 0;
	int end = column;

	while (count < size && fitting < count && end + wcwidth(characters[fitting]) <= COLS)
		end += wcwidth(characters[fitting++]);
	attrset((int)look);
	mvaddnwstr(row, column, characters, (int)fitting);
	return end;
}

static int draw_bar(int row, attr_t look, const char *text)
{
	mvhline(row, 0, ' ' | look, COLS);
	return draw_text(row, 0, look, text);
}

/* Returns the name of the function with that ID, as it fits. The caller frees it. */
static char *fit_function(const char *text, int columns)
{
	struct function_id id;

	return function_id_parse(text, &id) ? name_fit(id.name, id.kind, columns) : must_strdup("");
}

static void draw_line(int row, attr_t look, const struct page_line *line)
{
	int column = draw_bar(row, look, line->text);
	autofree char *name = fit_function(line->function ?: "", COLS - column);

	draw_text(row, column, look, name);
}

static void draw_tabs(const struct page_request *request)
{
	autobuf struct buf path = {};
	int column = 0;

	for (enum page_kind kind = 0; kind < LIST_PAGE_COUNT && request->kind < LIST_PAGE_COUNT;
	     kind++) {
		autofree char *tab = must_asprintf(" %d %s ", kind + 1, page_names[kind]);

		column = draw_text(1, column, kind == request->kind ? A_REVERSE : A_NORMAL, tab);
	}
	if (request->pid)
		buf_printf(&path, " in %s %u", request->tid ? "thread" : "process",
			   request->tid ?: request->pid);
	if (*request->pod)
		buf_printf(&path, " in pod %.8s", request->pod);
	if (request->kind >= LIST_PAGE_COUNT) {
		column = draw_text(1, 0, A_BOLD, page_names[request->kind]) + 1;

		autofree char *name =
			fit_function(request->function, COLS - column - (int)path.len);

		column = draw_text(1, column, A_BOLD, name);
	}
	draw_text(1, column, A_BOLD, path.at ?: "");
}

void screen_draw(const char *title, const struct page_request *request, const struct page *page,
		 struct position *position)
{
	size_t room = screen_line_count(), count = page->lines.len;
	autofree char *top = must_asprintf("%s  %s", title, page->facts ?: "");

	position->cursor = MIN(position->cursor, count ? count - 1 : 0);
	position->first = MIN(MIN(position->first, position->cursor), count - MIN(count, room));
	position->first = MAX(position->first + room, position->cursor + 1) - room;

	erase();
	draw_text(0, 0, A_BOLD, top);
	draw_tabs(request);
	draw_bar(2, A_UNDERLINE, page->heading ?: "");
	for (size_t i = position->first; i < MIN(count, position->first + room); i++)
		draw_line(HEADER_LINES + (int)(i - position->first),
			  i == position->cursor ? A_REVERSE : A_NORMAL, &page->lines.at[i]);
	/* Where there are no lines, the notice has room to wrap. */
	attrset(A_NORMAL);
	if (page->notice && !count)
		mvaddstr(HEADER_LINES + 1, 0, page->notice);
	else if (page->notice)
		draw_text(LINES - FOOTER_LINES, 0, A_NORMAL, page->notice);
	draw_bar(LINES - 1, A_DIM, HELP);
	refresh();
}

enum action screen_wait(int milliseconds)
{
	static const struct {
		enum action action;
		int keys[5];
	} bindings[] = {
		{ ACTION_QUIT, { 'q', 'Q' } },
		{ ACTION_UP, { KEY_UP, 'k' } },
		{ ACTION_DOWN, { KEY_DOWN, 'j' } },
		{ ACTION_PAGE_UP, { KEY_PPAGE } },
		{ ACTION_PAGE_DOWN, { KEY_NPAGE, ' ' } },
		{ ACTION_EARLIER, { KEY_LEFT } },
		{ ACTION_LATER, { KEY_RIGHT } },
		{ ACTION_FIRST, { KEY_HOME } },
		{ ACTION_LATEST, { KEY_END, 'l' } },
		{ ACTION_WIDEN, { '+', '=' } },
		{ ACTION_NARROW, { '-' } },
		{ ACTION_ENTER, { '\n', '\r', KEY_ENTER } },
		{ ACTION_BACK, { ESCAPE, DELETE, KEY_BACKSPACE, '\b' } },
		{ ACTION_ANNOTATE, { 'a' } },
		{ ACTION_NEXT_LIST, { '\t' } },
	};

	timeout(milliseconds);

	int key = getch();

	if (key >= '1' && key < '1' + LIST_PAGE_COUNT)
		return ACTION_LIST + key - '1';
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++)
		for (const int *bound = bindings[i].keys; *bound; bound++)
			if (*bound == key)
				return bindings[i].action;
	return ACTION_NONE;
}
