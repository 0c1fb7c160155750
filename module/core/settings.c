// SPDX-License-Identifier: GPL-2.0
/* A slot's settings, and what a write does to them. */
#include "core/settings.h"

struct pctr_name pctr_slot_name(unsigned int slot)
{
	struct pctr_name name;

	snprintf(name.text, sizeof(name.text), "%s%u",
		 pctr_is_fixed(slot) ? "fixed" : "ctr", slot % PCTR_FIXED);
	return name;
}

struct pctr_settings pctr_settings_default(unsigned int slot)
{
	struct pctr_settings settings = { .event.flags = PCTR_MODES };

	if (pctr_is_fixed(slot))
		pctr_hw_fixed_event(slot, &settings.event);
	return settings;
}

bool pctr_same_settings(const struct pctr_settings *a,
			const struct pctr_settings *b)
{
	return a->paused == b->paused && pctr_same_field(a, b, PCTR_CONFIG);
}

u64 pctr_field_get(const struct pctr_settings *settings, enum pctr_field field)
{
	switch (field) {
	case PCTR_EVENT:
		return settings->event.code;
	case PCTR_UMASK:
		return settings->event.umask;
	case PCTR_CMASK:
		return settings->event.cmask;
	case PCTR_PERIOD:
		return settings->event.period;
	case PCTR_STACKS:
		return !!(settings->event.flags & PCTR_STACK);
	case PCTR_EXTRA:
		return settings->event.extra;
	case PCTR_ENABLE:
		return !settings->paused;
	default:
		return settings->event.flags & PCTR_MEANING_FLAGS;
	}
}

/* Whether a file reads the same for @a and @b. */
bool pctr_same_field(const struct pctr_settings *a,
		     const struct pctr_settings *b, enum pctr_field field)
{
	if ((field == PCTR_EVENT || field == PCTR_CONFIG) && a->on != b->on)
		return false;
	if (field == PCTR_CONFIG)
		return !memcmp(&a->event, &b->event, sizeof(a->event));
	return pctr_field_get(a, field) == pctr_field_get(b, field);
}

void pctr_field_set(struct pctr_settings *settings, enum pctr_field field,
		    u64 number)
{
	struct pctr_event *event = &settings->event;

	switch (field) {
	case PCTR_EVENT:
		event->code = number;
		settings->on = true;
		settings->paused = false;
		break;
	case PCTR_UMASK:
		event->umask = number;
		break;
	case PCTR_CMASK:
		event->cmask = number;
		break;
	case PCTR_PERIOD:
		event->period = number;
		break;
	case PCTR_STACKS:
		event->flags &= ~PCTR_STACK;
		event->flags |= number ? PCTR_STACK : 0;
		break;
	case PCTR_EXTRA:
		event->extra = number;
		break;
	case PCTR_ENABLE:
		settings->paused = !number;
		break;
	default:
		event->flags &= ~PCTR_MEANING_FLAGS;
		event->flags |= number & PCTR_MODES ? number :
						      number | PCTR_MODES;
	}
}

/* Returns whether the counter starts again from 0. */
bool pctr_edit_apply(const struct pctr_edit *edit,
		     struct pctr_settings *settings)
{
	struct pctr_event before = settings->event;

	if (edit->field == PCTR_SELECTOR &&
	    pctr_same_settings(settings, &edit->to))
		return false;
	if (edit->field == PCTR_CONFIG || edit->field == PCTR_SELECTOR ||
	    (edit->field == PCTR_EVENT && !edit->to.on)) {
		*settings = edit->to;
		return true;
	}
	pctr_field_set(settings, edit->field,
		       pctr_field_get(&edit->to, edit->field));
	return edit->field == PCTR_EVENT ||
	       !pctr_same_meaning(&before, &settings->event);
}
