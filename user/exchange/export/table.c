#include "exchange/export/table.h"

/*
 * Every format has one row here. FORMAT(csv) stands for `const struct export_format csv_format`,
 * which csv.c defines. The first row is the default, and help lists the rows in this order.
 */
#define EACH_FORMAT(FORMAT) \
	FORMAT(folded)      \
	FORMAT(pprof)       \
	FORMAT(csv)         \
	FORMAT(otlp)

#define DECLARE(name) extern const struct export_format name##_format;
#define POINT_AT(name) &name##_format,

EACH_FORMAT(DECLARE)

const struct export_format *const export_formats[] = { EACH_FORMAT(POINT_AT) };
const size_t export_format_count = ARRAY_SIZE(export_formats);
