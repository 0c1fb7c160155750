// SPDX-License-Identifier: GPL-2.0
/* A timer seldom lands on a PLT stub, so this one is made to jump to itself. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

int main(void)
{
	char *stub = (char *)labs;

	*(char **)(stub + 6 + *(int *)(stub + 2)) = stub;
	signal(SIGVTALRM, _exit);
	setitimer(ITIMER_VIRTUAL,
		  &(struct itimerval){ .it_value.tv_usec = 50000 }, NULL);
	return labs(0);
}
