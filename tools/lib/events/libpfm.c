// SPDX-License-Identifier: MIT
/*
 * Vendors' event names that the tables lack, from libpfm4. Loading and starting
 * it takes longer than all of "pctr stat true", so that waits for such a name.
 */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"

#define MAX_CODES 4
#define ENCODE_INACTIVE "LIBPFM_ENCODE_INACTIVE"

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static void *library;

/* Each place that calls a function looks it up once. */
#define CALL(function, ...)                                      \
	({                                                       \
		static void *_Atomic address;                    \
		address = address ?: dlsym(library, #function);  \
		((__typeof__(&(function)))address)(__VA_ARGS__); \
	})

static int start_locked(bool other_cpus)
{
	static bool started, with_other_cpus;
	bool borrowed;
	int result;

	library = library ? library : dlopen("libpfm.so.4", RTLD_LAZY);
	if (!library)
		return fail(-ELIBACC, "vendors' event names need libpfm4: %s",
			    dlerror());
	if (started && (with_other_cpus || !other_cpus))
		return 0;

	/* The environment is the only way to ask for other CPUs' events. */
	if (started)
		CALL(pfm_terminate);
	borrowed = other_cpus && !getenv(ENCODE_INACTIVE);
	if (borrowed)
		setenv(ENCODE_INACTIVE, "1", 1);
	result = CALL(pfm_initialize);
	if (borrowed)
		unsetenv(ENCODE_INACTIVE);
	started = result == PFM_SUCCESS;
	with_other_cpus = other_cpus;
	return started ? 0 :
			 fail(-ELIBBAD, "libpfm4: %s",
			      CALL(pfm_strerror, result));
}

static int start(const struct pmu *pmu)
{
	int err;

	pthread_mutex_lock(&start_lock);
	err = start_locked(!pmu->is_host);
	pthread_mutex_unlock(&start_lock);
	return err;
}

static uint8_t core_type_of(const char *table)
{
	const char *core = strrchr(table, '_');

	if (core && strstr("_grt _cmt _skt _dkt", core) && strlen(core) == 4)
		return PCTR_E_CORE;
	if (core && strstr("_glc _rwc _lnc _cgc", core) && strlen(core) == 4)
		return PCTR_P_CORE;
	return 0;
}

/* libpfm also "encodes" perf's generic names, as numbers that are not events. */
static bool is_table_of(const struct pmu *pmu, pfm_pmu_t id,
			pfm_pmu_info_t *table)
{
	*table = (pfm_pmu_info_t){ .size = sizeof(*table) };
	if (CALL(pfm_get_pmu_info, id, table) != PFM_SUCCESS ||
	    table->type != PFM_PMU_TYPE_CORE)
		return false;
	if (!pmu->is_host)
		return !strcmp(table->name, pmu->libpfm);
	/* For this machine libpfm knows best which of its tables applies. */
	return table->is_present &&
	       (!core_type_of(table->name) ||
		pctr_has_core_type(pmu, core_type_of(table->name)));
}

int pctr_find_vendor(const struct pmu *pmu, const char *name,
		     struct pctr_event *event)
{
	uint64_t codes[MAX_CODES] = { 0 };
	pfm_pmu_encode_arg_t argument = { .codes = codes,
					  .count = MAX_CODES,
					  .size = sizeof(argument) };
	pfm_event_info_t info = { .size = sizeof(info) };
	bool prefixed = !pmu->is_host && !strstr(name, "::");
	pfm_pmu_info_t table;
	char full[256];
	int result;

	/* It would take a comma for the end of the name. */
	if ((prefixed && !*pmu->libpfm) || strchr(name, ','))
		return -ENOENT;
	result = start(pmu);
	if (result)
		return pctr_has_vendor_table(pmu) ? -ENOENT : result;

	snprintf(full, sizeof(full), "%s%s%s", prefixed ? pmu->libpfm : "",
		 prefixed ? "::" : "", name);
	result = CALL(pfm_get_os_event_encoding, full, PFM_PLM0 | PFM_PLM3,
		      PFM_OS_NONE, &argument);
	if (result == PFM_ERR_NOTFOUND || result == PFM_ERR_ATTR ||
	    result == PFM_ERR_NOTSUPP)
		return -ENOENT;
	if (result != PFM_SUCCESS)
		return fail(-EINVAL, "%.80s: %s", name,
			    CALL(pfm_strerror, result));
	if (CALL(pfm_get_event_info, argument.idx, PFM_OS_NONE, &info) !=
		    PFM_SUCCESS ||
	    !is_table_of(pmu, info.pmu, &table))
		return -ENOENT;

	if (pmu->core == PCTR_NETBURST) {
		result = pctr_netburst_from_vendor(codes[0] << 32 | codes[1],
						   info.name, name, event);
	} else {
		result = pctr_decode_raw(pmu, codes[0], event);
		event->extra = codes[1];
	}
	/* Both modes is only libpfm's default. */
	if ((event->flags & PCTR_MODES) == PCTR_MODES)
		event->flags &= ~PCTR_MODES;
	return result;
}

static int list_event(int index, name_visitor *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false, has_default = false;
	char name[256];
	int result = 0;

	if (CALL(pfm_get_event_info, index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return 0;
	for (int i = 0; i < event.nattrs && !result; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (CALL(pfm_get_event_attr_info, index, i, PFM_OS_NONE,
			 &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		has_masks = true;
		has_default |= mask.is_dfl;
		snprintf(name, sizeof(name), "%s.%s", event.name, mask.name);
		result = visit(&(struct pctr_event_info){ name, "vendor",
							  mask.desc },
			       context);
	}
	if (result || (has_masks && !has_default))
		return result;
	return visit(&(struct pctr_event_info){ event.name, "vendor",
						event.desc },
		     context);
}

int pctr_list_vendor(const struct pmu *pmu, name_visitor *visit, void *context)
{
	int result = start(pmu);
	pfm_pmu_info_t table;

	/* The library may be newer than its header, and have more tables. */
	for (int id = 0; id < 4 * PFM_PMU_MAX && !result; id++) {
		if (!is_table_of(pmu, (pfm_pmu_t)id, &table))
			continue;
		for (int index = table.first_event; index >= 0 && !result;
		     index = CALL(pfm_get_event_next, index))
			result = list_event(index, visit, context);
	}
	return result;
}
