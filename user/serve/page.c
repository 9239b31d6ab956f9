#include "serve/page.h"

#include "base/text.h"

#ifdef PAGE_FOLDER

#define EMBED(symbol, path)                                                                   \
	extern const char symbol[], symbol##_end[];                                           \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n" #symbol "_end:\n" \
		".popsection")

EMBED(page_html, "user/web/index.html");
EMBED(page_icon, "user/web/icon.svg");
EMBED(page_script, PAGE_FOLDER "/main.js");
EMBED(page_style, PAGE_FOLDER "/main.css");

static const struct page_file files[] = {
	{ "/", "text/html; charset=utf-8", page_html, page_html_end },
	{ "/icon.svg", "image/svg+xml", page_icon, page_icon_end },
	{ "/main.js", "text/javascript; charset=utf-8", page_script, page_script_end },
	{ "/main.css", "text/css; charset=utf-8", page_style, page_style_end },
	{},
};

#else

static const struct page_file files[] = { {} };

#endif

const bool page_is_built = ARRAY_SIZE(files) > 1;

const struct page_file *page_find(const char *path)
{
	for (const struct page_file *file = files; file->path; file++)
		if (streq(file->path, path))
			return file;
	return NULL;
}
