// SPDX-License-Identifier: GPL-2.0
/* /sys/class/pctr: a device for each CPU, one for all of them, and one for scopes. */
#include <linux/cpu.h>
#include <linux/kernel_stat.h>
#include <linux/slab.h>
#include <linux/tick.h>
#include <asm/tsc.h>

#include "core/slot.h"
#include "ui/ui.h"

struct counter_dir {
	struct kobject kobj;
	struct pctr_address address;
};

struct cpu_dir {
	struct device dev;
	int cpu;
	struct counter_dir *counters[PCTR_COUNTERS];
};

struct field_attribute {
	struct kobj_attribute attr;
	enum pctr_field field;
};

static DEFINE_PER_CPU(struct cpu_dir *, cpu_dirs);
static struct cpu_dir *all_dir, *scopes_dir;
static enum cpuhp_state hotplug_state;

static int refused(struct kobject *kobj, const struct kobj_attribute *attr,
		   int err, const struct pctr_why *why)
{
	return pctr_note_error(err, "%s/%s/%s: %s\n",
			       kobject_name(kobj->parent), kobject_name(kobj),
			       attr->attr.name, why->text);
}

static struct pctr_address address_of(struct kobject *kobj)
{
	return container_of(kobj, struct counter_dir, kobj)->address;
}

static enum pctr_field field_of(struct kobj_attribute *attr)
{
	return container_of(attr, struct field_attribute, attr)->field;
}

static ssize_t field_show(struct kobject *kobj, struct kobj_attribute *attr,
			  char *page)
{
	struct pctr_settings settings;

	if (!pctr_slot_settings(address_of(kobj), field_of(attr), &settings))
		return sysfs_emit(page, "mixed\n");
	return pctr_settings_format(&settings, field_of(attr), page);
}

static ssize_t field_store(struct kobject *kobj, struct kobj_attribute *attr,
			   const char *buffer, size_t size)
{
	struct pctr_address address = address_of(kobj);
	struct pctr_edit edit;
	struct pctr_why why;
	char *text = pctr_clean_text(buffer, size, &why);
	int err = PTR_ERR_OR_ZERO(text);

	if (!err) {
		err = pctr_edit_parse(&edit, field_of(attr), address.index,
				      text, &why);
		kfree(text);
	}
	err = err ?: pctr_slot_edit(address, &edit, &why);
	return err ? refused(kobj, attr, err, &why) : size;
}

static ssize_t value_show(struct kobject *kobj, struct kobj_attribute *attr,
			  char *page)
{
	struct pctr_why why;
	u64 value;
	int err = pctr_slot_get_value(address_of(kobj), &value, &why);

	/* Reading a counter that is off should not hide a real error. */
	if (err == -ENODATA)
		return err;
	if (err)
		return refused(kobj, attr, err, &why);
	return sysfs_emit(page, "%llu\n", value);
}

static ssize_t value_store(struct kobject *kobj, struct kobj_attribute *attr,
			   const char *buffer, size_t size)
{
	struct pctr_why why;
	char *text = pctr_clean_text(buffer, size, &why);
	int err = PTR_ERR_OR_ZERO(text);
	u64 value;

	if (!err) {
		err = pctr_parse_number(text, U64_MAX, &value, &why);
		kfree(text);
	}
	err = err ?: pctr_slot_set_value(address_of(kobj), value, &why);
	return err ? refused(kobj, attr, err, &why) : size;
}

static ssize_t state_show(struct kobject *kobj, struct kobj_attribute *attr,
			  char *page)
{
	pid_t owner;
	const char *state = pctr_slot_state(address_of(kobj), &owner);

	return pctr_state_format(state, owner, page);
}

#define FIELD_ATTR(name, field)                                    \
	static struct field_attribute name##_attr = {              \
		__ATTR(name, 0644, field_show, field_store), field \
	}

FIELD_ATTR(event, PCTR_EVENT);
FIELD_ATTR(umask, PCTR_UMASK);
FIELD_ATTR(cmask, PCTR_CMASK);
FIELD_ATTR(flags, PCTR_FLAGS);
FIELD_ATTR(config, PCTR_CONFIG);
FIELD_ATTR(enable, PCTR_ENABLE);
FIELD_ATTR(period, PCTR_PERIOD);
FIELD_ATTR(stack, PCTR_STACKS);
/* Counts are a side channel, and reading these interrupts other CPUs. */
static struct kobj_attribute value_attr = __ATTR_RW_MODE(value, 0600);
static struct kobj_attribute state_attr = __ATTR_RO_MODE(state, 0400);

static struct attribute *counter_attrs[] = {
	&event_attr.attr.attr,
	&umask_attr.attr.attr,
	&cmask_attr.attr.attr,
	&flags_attr.attr.attr,
	&config_attr.attr.attr,
	&enable_attr.attr.attr,
	&period_attr.attr.attr,
	&stack_attr.attr.attr,
	&value_attr.attr,
	&state_attr.attr,
	NULL,
};
ATTRIBUTE_GROUPS(counter);

static void release_counter_dir(struct kobject *kobj)
{
	kfree(container_of(kobj, struct counter_dir, kobj));
}

static const struct kobj_type counter_type = {
	.release = release_counter_dir,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = counter_groups,
};

static unsigned int cpu_of(struct device *dev)
{
	return container_of(dev, struct cpu_dir, dev)->cpu;
}

static ssize_t pmu_show(struct device *dev, struct device_attribute *attr,
			char *page)
{
	return sysfs_emit(page, "%s\n", pctr_pmu(cpu_of(dev))->name);
}

static ssize_t core_type_show(struct device *dev, struct device_attribute *attr,
			      char *page)
{
	return sysfs_emit(page, "0x%x\n", pctr_pmu(cpu_of(dev))->core_type);
}

static ssize_t driver_show(struct device *dev, struct device_attribute *attr,
			   char *page)
{
	const struct pctr_driver *driver = READ_ONCE(pctr_driver);

	return sysfs_emit(page, "%s\n", driver ? driver->name : "idle");
}

static ssize_t counters_show(struct device *dev, struct device_attribute *attr,
			     char *page)
{
	return sysfs_emit(page, "%u\n",
			  hweight32(pctr_pmu(cpu_of(dev))->counters &
				    PCTR_GENERAL_MASK));
}

static ssize_t width_show(struct device *dev, struct device_attribute *attr,
			  char *page)
{
	return sysfs_emit(page, "%u\n", pctr_pmu(cpu_of(dev))->width);
}

static ssize_t min_period_show(struct device *dev,
			       struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", pctr_pmu(cpu_of(dev))->min_period);
}

static void read_tsc_here(void *tsc)
{
	*(u64 *)tsc = rdtsc_ordered();
}

static ssize_t tsc_show(struct device *dev, struct device_attribute *attr,
			char *page)
{
	u64 tsc;

	if (smp_call_function_single(cpu_of(dev), read_tsc_here, &tsc, true))
		return -ENODATA;
	return sysfs_emit(page, "%llu\n", tsc);
}

/* The figure in /proc/stat, before it is rounded to ticks. */
static ssize_t idle_ns_show(struct device *dev, struct device_attribute *attr,
			    char *page)
{
	unsigned int cpu = cpu_of(dev);
	u64 us = cpu_online(cpu) ? get_cpu_idle_time_us(cpu, NULL) : U64_MAX;

	return sysfs_emit(page, "%llu\n",
			  us == U64_MAX ?
				  kcpustat_cpu(cpu).cpustat[CPUTIME_IDLE] :
				  us * NSEC_PER_USEC);
}

static DEVICE_ATTR_RO(pmu);
static DEVICE_ATTR_RO(core_type);
static DEVICE_ATTR_RO(driver);
static DEVICE_ATTR_RO(counters);
static DEVICE_ATTR_RO(width);
static DEVICE_ATTR_RO(min_period);
static DEVICE_ATTR_ADMIN_RO(tsc);
static DEVICE_ATTR_ADMIN_RO(idle_ns);

static struct attribute *cpu_attrs[] = {
	&dev_attr_pmu.attr,
	&dev_attr_core_type.attr,
	&dev_attr_driver.attr,
	&dev_attr_counters.attr,
	&dev_attr_width.attr,
	&dev_attr_min_period.attr,
	&dev_attr_tsc.attr,
	&dev_attr_idle_ns.attr,
	NULL,
};
ATTRIBUTE_GROUPS(cpu);

static ssize_t last_error_show(class_const struct class *class,
			       class_const struct class_attribute *attr,
			       char *page)
{
	return pctr_last_error_format(page);
}

static ssize_t driver_reason_show(class_const struct class *class,
				  class_const struct class_attribute *attr,
				  char *page)
{
	return sysfs_emit(page, "%s\n", pctr_driver_reason());
}

static ssize_t holder_show(class_const struct class *class,
			   class_const struct class_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", pctr_pmu_holder());
}

static ssize_t clear_samples_store(class_const struct class *class,
				   class_const struct class_attribute *attr,
				   const char *buffer, size_t size)
{
	struct pctr_why why;
	int err = pctr_clear_samples(&why);

	return err ? pctr_note_error(err, "clear_samples: %s\n", why.text) :
		     size;
}

static ssize_t store_text(const struct class_attribute *attr,
			  const char *buffer, size_t size,
			  int (*take)(char *text, struct pctr_why *why))
{
	struct pctr_why why;
	char *text = pctr_clean_text(buffer, size, &why);
	int err = PTR_ERR_OR_ZERO(text);

	if (!err) {
		err = take(text, &why);
		kfree(text);
	}
	return err ? pctr_note_error(err, "%s: %s\n", attr->attr.name,
				     why.text) :
		     size;
}

static ssize_t new_scope_store(class_const struct class *class,
			       class_const struct class_attribute *attr,
			       const char *buffer, size_t size)
{
	return store_text(attr, buffer, size, pctr_scope_new);
}

static ssize_t delete_scope_store(class_const struct class *class,
				  class_const struct class_attribute *attr,
				  const char *buffer, size_t size)
{
	return store_text(attr, buffer, size, pctr_scope_delete);
}

static CLASS_ATTR_RO(last_error);
static CLASS_ATTR_RO(driver_reason);
static CLASS_ATTR_RO(holder);
static CLASS_ATTR_WO(clear_samples);
static CLASS_ATTR_WO(new_scope);
static CLASS_ATTR_WO(delete_scope);

static struct attribute *top_attrs[] = {
	&class_attr_last_error.attr,
	&class_attr_driver_reason.attr,
	&class_attr_holder.attr,
	&class_attr_clear_samples.attr,
	&class_attr_new_scope.attr,
	&class_attr_delete_scope.attr,
	NULL,
};
ATTRIBUTE_GROUPS(top);

static void release_cpu_dir(struct device *dev)
{
	kfree(container_of(dev, struct cpu_dir, dev));
}

static struct class pctr_class = {
	.name = "pctr",
	.class_groups = top_groups,
	.dev_release = release_cpu_dir,
};

static const struct device_type cpu_type = { .groups = cpu_groups };

static DEFINE_SIMPLE_DEV_PM_OPS(all_pm, pctr_cpus_suspend, pctr_cpus_resume);
static const struct device_type all_type = { .pm = pm_sleep_ptr(&all_pm) };

static void remove_dir(struct cpu_dir *dir)
{
	if (!dir)
		return;
	for (unsigned int slot = 0; slot < PCTR_COUNTERS; slot++) {
		if (!dir->counters[slot])
			continue;
		kobject_del(&dir->counters[slot]->kobj);
		kobject_put(&dir->counters[slot]->kobj);
	}
	device_unregister(&dir->dev);
}

static int add_counter_dir(struct cpu_dir *dir, unsigned int slot)
{
	struct counter_dir *counter = kzalloc(sizeof(*counter), GFP_KERNEL);
	int err;

	if (!counter)
		return -ENOMEM;
	counter->address = (struct pctr_address){ dir->cpu, slot };
	err = kobject_init_and_add(&counter->kobj, &counter_type,
				   &dir->dev.kobj, "%s",
				   pctr_slot_name(slot).text);
	if (err)
		kobject_put(&counter->kobj);
	else
		dir->counters[slot] = counter;
	return err;
}

static int add_dir(struct cpu_dir **result, const char *name,
		   const struct device_type *type, int cpu, unsigned long slots)
{
	struct cpu_dir *dir = kzalloc(sizeof(*dir), GFP_KERNEL);
	unsigned int slot;
	int err;

	if (!dir)
		return -ENOMEM;
	device_initialize(&dir->dev);
	dir->cpu = cpu;
	dir->dev.class = &pctr_class;
	dir->dev.type = type;
	/* udev should hear of it only when its counters are there. */
	dev_set_uevent_suppress(&dir->dev, true);
	if (type != &all_type)
		device_set_pm_not_required(&dir->dev);
	err = dev_set_name(&dir->dev, "%s", name) ?: device_add(&dir->dev);
	if (err) {
		put_device(&dir->dev);
		return err;
	}

	for_each_slot(slot, slots) {
		err = add_counter_dir(dir, slot);
		if (err) {
			remove_dir(dir);
			return err;
		}
	}
	dev_set_uevent_suppress(&dir->dev, false);
	kobject_uevent(&dir->dev.kobj, KOBJ_ADD);
	*result = dir;
	return 0;
}

/* The directory stays when the CPU goes offline, as its totals do. */
static int add_cpu_dir(unsigned int cpu)
{
	char name[16];

	if (per_cpu(cpu_dirs, cpu))
		return 0;
	snprintf(name, sizeof(name), "cpu%u", cpu);
	return add_dir(per_cpu_ptr(&cpu_dirs, cpu), name, &cpu_type, cpu,
		       pctr_pmu(cpu)->counters);
}

static unsigned long common_counters(void)
{
	unsigned long slots = PCTR_ALL_SLOTS;
	unsigned int cpu;

	for_each_cpu(cpu, &pctr_known_cpus)
		slots &= pctr_pmu(cpu)->counters;
	return slots;
}

static void remove_class(void)
{
	unsigned int cpu;

	remove_dir(scopes_dir);
	remove_dir(all_dir);
	for_each_possible_cpu(cpu)
		remove_dir(per_cpu(cpu_dirs, cpu));
	class_unregister(&pctr_class);
}

int pctr_sysfs_init(void)
{
	int err = class_register(&pctr_class);

	if (err)
		return err;
	err = add_dir(&all_dir, "all", &all_type, PCTR_ALL_CPUS, common_counters()) ?:
		      add_dir(&scopes_dir, "scopes", NULL, PCTR_ALL_CPUS, 0) ?:
		      cpuhp_setup_state(CPUHP_AP_ONLINE_DYN,
					"pctr/sysfs:online", add_cpu_dir, NULL);
	if (err < 0) {
		remove_class();
		return err;
	}
	hotplug_state = err;
	pctr_scopes_init(&scopes_dir->dev, common_counters());
	return 0;
}

void pctr_sysfs_exit(void)
{
	pctr_scopes_exit();
	cpuhp_remove_state_nocalls(hotplug_state);
	remove_class();
}
