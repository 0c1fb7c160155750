// SPDX-License-Identifier: MIT
#include <libiberty/demangle.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "text.h"

const char *printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	for (char *at = valid, *next; *at; at = next) {
		next = g_utf8_next_char(at);
		if (!g_ascii_isprint(*at) &&
		    !g_unichar_isprint(g_utf8_get_char(at)))
			memset(at, '?', next - at);
	}
	return g_intern_string(valid);
}

const char *demangled(const char *symbol)
{
	g_autofree char *plain = cplus_demangle(symbol, DMGL_AUTO);

	return printable(plain ? plain : symbol);
}

static int width_of_letter(const char *text)
{
	gunichar letter = *text & 0x80 ? g_utf8_get_char(text) : 0;

	if (!letter)
		return 1;
	return g_unichar_iszerowidth(letter) ? 0 : 1 + g_unichar_iswide(letter);
}

long width_of(const char *text)
{
	long width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += width_of_letter(text);
	return width;
}

void append_fitted(GString *line, const char *text, long width)
{
	const char *end = text;

	if (width_of(text) <= width) {
		g_string_append(line, text);
		return;
	}
	while (*end && (width -= width_of_letter(end)) > 0)
		end = g_utf8_next_char(end);
	g_string_append_len(line, text, end - text);
	g_string_append_c(line, '~');
}

void append_cell(GString *line, const char *text, long width)
{
	size_t start = line->len;

	append_fitted(line, text, width);
	for (long used = width_of(line->str + start); used < width; used++)
		g_string_append_c(line, ' ');
}

long terminal_width(void)
{
	static long width;
	struct winsize size;

	if (!width)
		width = !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) &&
					size.ws_col ?
				size.ws_col :
				LONG_MAX;
	return width;
}

void print_fitted(const char *line)
{
	g_autoptr(GString) fitted = NULL;

	if (terminal_width() != LONG_MAX) {
		fitted = g_string_new("");
		append_fitted(fitted, line, terminal_width());
	}
	puts(fitted ? fitted->str : line);
}
