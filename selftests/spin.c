// SPDX-License-Identifier: GPL-2.0
/* usage: spin INSTRUCTIONS. A program whose count is known. */
#include "lib/machine.h"

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	spin(strtoull(argv[1], NULL, 0));
	return 0;
}
