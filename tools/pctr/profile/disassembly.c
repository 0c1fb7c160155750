// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "disassembly.h"
#include "files.h"
#include "text.h"

/* An instruction's line is "ADDRESS:", a tab, and its text. */
static void add_line(GArray *instructions, char *line, struct function function)
{
	char *text;
	struct instruction instruction = { strtoull(line, &text, 16) -
					   function.address };

	if (text == line || !g_str_has_prefix(text, ":\t") ||
	    instruction.offset >= function.size)
		return;
	instruction.text =
		printable(g_strstrip(g_strdelimit(text + 2, "\t", ' ')));
	g_array_append_val(instructions, instruction);
}

GArray *disassemble(struct object *object, struct function function)
{
	GArray *instructions =
		g_array_new(false, false, sizeof(struct instruction));
	g_autofree char *command = NULL, *output = NULL, *errors = NULL;
	g_autoptr(GError) error = NULL;

	if (object->kind != FILE_OBJECT && object->kind != VDSO_OBJECT)
		return instructions;
	/* The file may be known by no other name. */
	command = g_strdup_printf(
		"objdump --disassemble --disassemble-zeroes --no-show-raw-insn --demangle"
		" --start-address=%" PRIu64 " --stop-address=%" PRIu64
		" /proc/%d/fd/%d",
		function.address, function.address + function.size, getpid(),
		object_file(object));
	if (!g_spawn_command_line_sync(command, &output, &errors, NULL, &error))
		die("annotate needs objdump, from binutils: %s",
		    error->message);
	for (char *rest = output, *line; (line = strsep(&rest, "\n"));)
		add_line(instructions, line, function);
	if (!instructions->len)
		die("objdump cannot disassemble %s: %s", function.name,
		    g_strstrip(errors));
	return instructions;
}
