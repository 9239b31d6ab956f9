/*
 * The commands, one in each file of this folder. Each takes its own name in argv[0], followed by
 * its arguments, and returns the exit status. For --help or bad usage it exits instead.
 */
#pragma once

#include "cli/flags/default_archive.h"

#define DEFAULT_FREQUENCY 99

int command_record(int argc, char **argv);
int command_report(int argc, char **argv);
int command_flame(int argc, char **argv);
int command_locks(int argc, char **argv);
int command_explain(int argc, char **argv);
int command_serve(int argc, char **argv);
int command_ship(int argc, char **argv);
int command_maintain(int argc, char **argv);
int command_export(int argc, char **argv);
int command_timeline(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_top(int argc, char **argv);
int command_annotate(int argc, char **argv);
int command_import(int argc, char **argv);
int command_compact(int argc, char **argv);
int command_bundle(int argc, char **argv);
int command_stat(int argc, char **argv);
int command_doctor(int argc, char **argv);

/* Returns the titles of the export formats as "a, b or c". The caller frees the text. */
char *export_format_titles(void);
