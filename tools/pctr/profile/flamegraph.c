// SPDX-License-Identifier: MIT
/* A flame graph as one SVG file. It reads well without its script too. */
#include <errno.h>
#include <math.h>

#include "flamegraph.h"

/* flamegraph.js has the first three as well. */
#define WIDTH 1180
#define MARGIN 10
#define LETTER 7.3
#define ROW 17
#define TOP 40
#define BOTTOM 30
/* Narrower frames are left out; this is a tenth of a pixel. */
#define LEAST_SHARE (0.1 / WIDTH)

extern const char flamegraph_script[];
__asm__(".pushsection .rodata\n"
	"flamegraph_script: .incbin \"pctr/profile/flamegraph.js\"\n"
	".byte 0\n"
	".popsection");

struct canvas {
	FILE *out;
	const struct profile *profile;
	double whole;
	double largest_change; /* in a differential graph */
	unsigned int depth;
};

static bool is_drawn(const struct canvas *canvas, const struct node *node)
{
	return (double)node->now.total >= canvas->whole * LEAST_SHARE;
}

static unsigned int height_of(const struct canvas *canvas,
			      const struct node *node)
{
	unsigned int most = 0;

	for (unsigned int i = 0; node->children && i < node->children->len;
	     i++) {
		const struct node *child = node->children->pdata[i];
		unsigned int height =
			is_drawn(canvas, child) ? height_of(canvas, child) : 0;

		most = MAX(most, height);
	}
	return most + 1;
}

static double change_at(const struct profile *profile, const struct node *node)
{
	return change_of(profile, node->before.total, node->now.total);
}

static double largest_change(const struct profile *profile,
			     const struct node *node)
{
	double most = node->now.total ? fabs(change_at(profile, node)) : 0;

	for (unsigned int i = 0; node->children && i < node->children->len;
	     i++) {
		double below =
			largest_change(profile, node->children->pdata[i]);

		most = MAX(most, below);
	}
	return most;
}

static char *label_for(const char *name, double width)
{
	long room = (long)((width - 6) / LETTER);

	if (room < 3)
		return g_strdup("");
	if (g_utf8_strlen(name, -1) <= room)
		return g_strdup(name);
	return g_strdup_printf(
		"%.*s..",
		(int)(g_utf8_offset_to_pointer(name, room - 2) - name), name);
}

/*
 * Warm for user code, cool for the kernel, and the same for the same name. In a
 * differential graph, red for growth and blue for the opposite.
 */
static char *colour_of(const struct canvas *canvas, const struct node *node,
		       unsigned int depth)
{
	unsigned int hash = g_str_hash(node->name) * 2654435761U >> 16;
	double change = change_at(canvas->profile, node),
	       strength = fabs(change) / canvas->largest_change;

	if (canvas->profile->before.samples)
		return g_strdup_printf("hsl(%d,%.0f%%,%.0f%%)",
				       change > 0 ? 4 : 215,
				       85 * MIN(4 * strength, 1),
				       90 - 26 * strength);
	if (depth < (canvas->profile->recipe->shape == STACKS ? 2 : 1) ||
	    !strcmp(node->name, CUT_NAME))
		return g_strdup_printf("hsl(0,0%%,%u%%)",
				       84 - 6 * MIN(depth, 2));
	return g_strdup_printf("hsl(%u,%u%%,%u%%)",
			       (node->in_kernel ? 185 : 14) + hash % 36,
			       node->in_kernel ? 55 : 85, 62 + hash / 36 % 12);
}

static void draw(const struct canvas *canvas, const struct node *node,
		 uint64_t before, unsigned int depth)
{
	double start = (double)before / canvas->whole,
	       share = (double)node->now.total / canvas->whole;
	double x = MARGIN + start * WIDTH;
	unsigned int y = TOP + (canvas->depth - 1 - depth) * ROW;
	g_autofree char *label = label_for(node->name, share * WIDTH);
	g_autofree char *colour = colour_of(canvas, node, depth);
	char change[32] = "", *markup;

	if (canvas->profile->before.samples)
		snprintf(change, sizeof(change), " (%+.2f)",
			 change_at(canvas->profile, node));
	markup = g_markup_printf_escaped(
		"<g class=\"frame\" data-name=\"%s\" data-start=\"%.9f\" data-share=\"%.9f\" data-depth=\"%u\">"
		"<title>%s: %.2f%%%s</title>"
		"<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"%s\"/>"
		"<text x=\"%.2f\" y=\"%u\">%s</text></g>\n",
		node->name, start, share, depth, node->name, 100 * share,
		change, x, y, share * WIDTH, ROW - 1, colour, x + 3,
		y + ROW - 5, label);
	fputs(markup, canvas->out);
	g_free(markup);

	for (unsigned int i = 0; node->children && i < node->children->len;
	     i++) {
		const struct node *child = node->children->pdata[i];

		if (is_drawn(canvas, child))
			draw(canvas, child, before, depth + 1);
		before += child->now.total;
	}
}

void write_flamegraph(const char *path, const struct profile *profile,
		      const char *title)
{
	FILE *out = strcmp(path, "-") != 0 ? fopen(path, "we") : stdout;
	const struct node *root = &profile->root;
	struct canvas canvas = { out, profile, (double)MAX(root->now.total, 1),
				 largest_change(profile, root) };
	g_autofree char *heading = g_markup_escape_text(title, -1);
	int width = WIDTH + 2 * MARGIN, height;

	if (!out)
		die("%s: %s", path, strerror(errno));
	/* If all changes are small they stay pale, as they may be chance. */
	canvas.largest_change = MAX(canvas.largest_change, 5);
	canvas.depth = height_of(&canvas, root);
	height = TOP + (int)canvas.depth * ROW + BOTTOM;
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n"
		"<style>text { font: 12px monospace; fill: #111 } .frame text { pointer-events: none }\n"
		".frame, #reset, #search { cursor: pointer } .frame:hover rect { stroke: #111 }\n"
		".match rect { fill: #e060e0 } #reset, #search { fill: #1050c0 }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"24\" text-anchor=\"middle\" style=\"font-size: 16px\">%s</text>\n"
		"<text id=\"reset\" x=\"%d\" y=\"24\" display=\"none\">Reset zoom</text>\n"
		"<text id=\"search\" x=\"%d\" y=\"24\" text-anchor=\"end\">Search</text>\n"
		"<text id=\"details\" x=\"%d\" y=\"%d\">Click a frame to zoom; / searches, and Escape resets. %s</text>\n"
		"<text id=\"matched\" x=\"%d\" y=\"%d\" text-anchor=\"end\"></text>\n",
		width, height, width, height, width / 2, heading, MARGIN,
		width - MARGIN, MARGIN, height - 10,
		profile->before.samples ?
			"Red frames' shares grew, and blue ones' shrank." :
			"Blue frames are the kernel's.",
		width - MARGIN, height - 10);
	draw(&canvas, root, 0, 0);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n",
		flamegraph_script);
	if (fflush(out) || ferror(out))
		die("%s: %s", path, strerror(errno));
}
