// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * What QEMU's virt machine lacks: frequency scaling, idle states, a thermal zone, sensors, a disk,
 * and the interfaces of a Raspberry Pi's firmware. Tests steer them through
 * /sys/module/stand_ins/parameters.
 */
#include <linux/blkdev.h>
#include <linux/cpufreq.h>
#include <linux/cpuidle.h>
#include <linux/delay.h>
#include <linux/hwmon.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/thermal.h>
#include <linux/uaccess.h>

#define PARAMETER(type, name, initial) \
	static type name = initial;    \
	module_param(name, type, 0644)

PARAMETER(int, millidegrees, 45000);
PARAMETER(int, millivolts, 1200);
PARAMETER(uint, flags, 0);
PARAMETER(uint, old_flags, 0); // sticky bits that only the firmware's commands still know
PARAMETER(uint, measured_hz, 1200000000);
PARAMETER(bool, hang, false); // the thermal zone does not answer, and no signal ends the wait

// Reads that would have done harm on a real board.
PARAMETER(uint, disk_wakings, 0);
PARAMETER(uint, deprecated_reads, 0);

#define STICKY_SHIFT 16

static struct cpufreq_frequency_table frequencies[] = {
	{ .frequency = 600000 },
	{ .frequency = 1200000 },
	{ .frequency = CPUFREQ_TABLE_END },
};
static unsigned int khz = 1200000;

static int policy_init(struct cpufreq_policy *policy)
{
	cpufreq_generic_init(policy, frequencies, 1000);
	return 0;
}

static int policy_set(struct cpufreq_policy *policy, unsigned int index)
{
	khz = frequencies[index].frequency;
	return 0;
}

static unsigned int policy_get(unsigned int cpu)
{
	return khz;
}

static struct cpufreq_driver scaling = {
	.name = "stand-in",
	.init = policy_init,
	.verify = cpufreq_generic_frequency_table_verify,
	.target_index = policy_set,
	.get = policy_get,
};

static int idle_enter(struct cpuidle_device *device, struct cpuidle_driver *driver, int index)
{
	wfi();
	return index;
}

static struct cpuidle_driver idling = {
	.name = "stand-in",
	.states = { { .name = "WFI", .enter = idle_enter } },
	.state_count = 1,
};

static void disk_submit(struct bio *bio)
{
	unsigned long start = bio_start_io_acct(bio);
	if (bio_op(bio) == REQ_OP_READ)
		zero_fill_bio(bio);
	bio_end_io_acct(bio, start);
	bio_endio(bio);
}

static const struct block_device_operations disk_operations = { .owner = THIS_MODULE,
								.submit_bio = disk_submit };

static int zone_read(struct thermal_zone_device *zone, int *out)
{
	while (READ_ONCE(hang))
		msleep(20);
	*out = millidegrees;
	return 0;
}

static struct thermal_zone_device_ops zone_ops = { .get_temp = zone_read };
static struct thermal_zone_params zone_parameters = { .no_hwmon = true };

static int sensor_read(struct device *device, enum hwmon_sensor_types type, u32 attribute,
		       int channel, long *out)
{
	if (type == hwmon_temp)
		disk_wakings++;
	if (type == hwmon_in && attribute == hwmon_in_lcrit_alarm)
		*out = flags & 1;
	else
		*out = type == hwmon_temp ? 30000 : millivolts;
	return 0;
}

static umode_t sensor_mode(const void *data, enum hwmon_sensor_types type, u32 attribute,
			   int channel)
{
	return 0444;
}

static const struct hwmon_ops sensor_ops = { .is_visible = sensor_mode, .read = sensor_read };
static const struct hwmon_channel_info *supply[] = { HWMON_CHANNEL_INFO(in, HWMON_I_INPUT), NULL };
static const struct hwmon_channel_info *disk[] = { HWMON_CHANNEL_INFO(temp, HWMON_T_INPUT), NULL };
static const struct hwmon_channel_info *alarm[] = { HWMON_CHANNEL_INFO(in, HWMON_I_LCRIT_ALARM),
						    NULL };
static const struct {
	const char *name;
	struct hwmon_chip_info info;
} chips[] = {
	{ "supply", { &sensor_ops, supply } },
	{ "drivetemp", { &sensor_ops, disk } },
	{ "rpi_volt", { &sensor_ops, alarm } },
};

static ssize_t get_throttled_show(struct device *device, struct device_attribute *attribute,
				  char *out)
{
	deprecated_reads++;
	return sysfs_emit(out, "%x\n", flags);
}
static DEVICE_ATTR_RO(get_throttled);

/** A tag is its id, the size of its value, a status and the value. */
static void answer_tag(u32 *tag)
{
	const u32 arm_clock = 3;
	u32 *value = tag + 3;
	if (tag[0] == 0x00030046 && tag[1] >= 4) {
		u32 to_clear = value[0] << STICKY_SHIFT;
		value[0] = flags;
		flags &= ~to_clear;
		tag[2] = 0x80000004;
	} else if ((tag[0] == 0x00030047 || tag[0] == 0x00030004) && tag[1] >= 8) {
		u32 hz = tag[0] == 0x00030047 ? measured_hz : 1200000000;
		value[1] = value[0] == arm_clock ? hz : 0;
		tag[2] = 0x80000008;
	} else if (tag[0] == 0x00030080 && tag[1] >= 32) {
		char *text = (char *)&value[1];
		value[0] = strncmp(text, "get_throttled", 16) != 0;
		snprintf(text, tag[1] - 4, "throttled=0x%x", flags | old_flags);
		tag[2] = 0x80000000 | tag[1];
	}
}

static long mailbox_ioctl(struct file *file, unsigned int request, unsigned long argument)
{
	u32 __user *message = (u32 __user *)argument;
	u32 words[300], size, at;
	if (request != _IOWR(100, 0, char *) && request != _IOWR(100, 0, u32))
		return -EINVAL;
	if (get_user(size, message) || size < 12 || size > sizeof(words) || size % 4 ||
	    copy_from_user(words, message, size) || words[size / 4 - 1])
		return -EINVAL;
	for (at = 2; at + 3 < size / 4 && words[at]; at += 3 + words[at + 1] / 4) {
		if (words[at + 1] > size - 4 * (at + 4))
			return -EINVAL;
		answer_tag(words + at);
	}
	words[1] = 0x80000000;
	return copy_to_user(message, words, size) ? -EFAULT : 0;
}

static const struct file_operations mailbox_operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = mailbox_ioctl,
	.compat_ioctl = mailbox_ioctl,
};
static struct miscdevice mailbox = { MISC_DYNAMIC_MINOR, "vcio", &mailbox_operations };

#define UNDO_LATER(device, function, argument) \
	devm_add_action_or_reset(device, function, (void *)(argument))

static void remove_scaling(void *driver)
{
	cpufreq_unregister_driver(driver);
}

static void remove_zone(void *zone)
{
	thermal_zone_device_unregister(zone);
}

static void remove_mailbox(void *device)
{
	misc_deregister(device);
}

static void remove_idling(void *driver)
{
	cpuidle_unregister(driver);
}

static void remove_disk(void *disk)
{
	del_gendisk(disk);
	put_disk(disk);
}

static int add_null_disk(struct device *device)
{
	struct gendisk *null = blk_alloc_disk(NUMA_NO_NODE);
	if (!null)
		return -ENOMEM;
	strscpy(null->disk_name, "standin", sizeof(null->disk_name));
	null->fops = &disk_operations;
	set_capacity(null, SZ_64M / SECTOR_SIZE);
	return device_add_disk(device, null, NULL) ?: UNDO_LATER(device, remove_disk, null);
}

static int add_zone(struct device *device)
{
	struct thermal_zone_device *zone = thermal_zone_device_register(
		"cpu-thermal", 0, 0, NULL, &zone_ops, &zone_parameters, 0, 0);
	return PTR_ERR_OR_ZERO(zone) ?: UNDO_LATER(device, remove_zone, zone) ?:
				       thermal_zone_device_enable(zone);
}

static int firmware_probe(struct platform_device *firmware)
{
	struct device *device = &firmware->dev;
	int error =
		cpufreq_register_driver(&scaling) ?: UNDO_LATER(device, remove_scaling, &scaling);
	size_t i;
	for (i = 0; !error && i < ARRAY_SIZE(chips); i++)
		error = PTR_ERR_OR_ZERO(devm_hwmon_device_register_with_info(
			device, chips[i].name, NULL, &chips[i].info, NULL));
	if (!error)
		error = misc_register(&mailbox) ?: UNDO_LATER(device, remove_mailbox, &mailbox);
	if (!error)
		error = cpuidle_register(&idling, NULL)
				?: UNDO_LATER(device, remove_idling, &idling);
	return error ?: add_null_disk(device) ?: add_zone(device);
}

static struct attribute *firmware_attrs[] = { &dev_attr_get_throttled.attr, NULL };
ATTRIBUTE_GROUPS(firmware);

static struct platform_driver firmware_driver = {
	.driver = { .name = "soc:firmware", .dev_groups = firmware_groups },
};
static struct platform_device *firmware_device;

static int __init stand_ins_init(void)
{
	firmware_device =
		platform_create_bundle(&firmware_driver, firmware_probe, NULL, 0, NULL, 0);
	return PTR_ERR_OR_ZERO(firmware_device);
}

static void __exit stand_ins_exit(void)
{
	platform_device_unregister(firmware_device);
	platform_driver_unregister(&firmware_driver);
}

module_init(stand_ins_init);
module_exit(stand_ins_exit);
MODULE_DESCRIPTION("Stand-ins for the sensors of a real board");
MODULE_LICENSE("Dual MIT/GPL");
