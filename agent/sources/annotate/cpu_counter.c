#include "agent/sources/annotate/cpu_counter.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#include "agent/system/feature.h"
#include "protocol/base/clock.h"
#include "protocol/base/file.h"

#define CLOCKSOURCES "/sys/devices/system/clocksource/clocksource0/"

static bool lists(const char *path, const char *name)
{
	char line[256], *rest = line;
	if (!file_read_line(path, line, sizeof(line)))
		return false;
	for (const char *word; (word = strsep(&rest, " "));) {
		if (!strcmp(word, name))
			return true;
	}
	return false;
}

static bool is_current(const char *name)
{
	return lists(CLOCKSOURCES "current_clocksource", name);
}

#if defined(__x86_64__) || defined(__i386__)

#include <cpuid.h>

#define LEAF_POWER 0x80000007u
#define INVARIANT_TSC (1u << 8) // in edx
#define LEAF_KVM_FEATURES 0x40000001u
#define KVM_CLOCK_IS_STABLE (1u << 24) // in eax

/** Then kvm-clock is the TSC scaled. The kernel stops listing a TSC that it has caught drifting. */
static bool kvm_clock_is_the_tsc(void)
{
	unsigned a, b, c, d;
	if (!__get_cpuid(LEAF_POWER, &a, &b, &c, &d) || !(d & INVARIANT_TSC))
		return false;
	__cpuid(LEAF_KVM_FEATURES, a, b, c, d);
	return a & KVM_CLOCK_IS_STABLE && lists(CLOCKSOURCES "available_clocksource", "tsc");
}

bool cpu_counter_is_trusted(void)
{
	return is_current("tsc") || (is_current("kvm-clock") && kvm_clock_is_the_tsc());
}

static bool is_read_directly(void)
{
	int mode = 0;
	return prctl(PR_GET_TSC, &mode) == 0 && mode == PR_TSC_ENABLE;
}

uint64_t cpu_counter_read(void)
{
	uint32_t low, high;
	__asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high)::"memory");
	return (uint64_t)high << 32 | low;
}

#elif defined(__aarch64__) || (defined(__arm__) && __ARM_ARCH >= 7)

#include <sys/utsname.h>

#define TRIALS 8
#define READS 16

/** With this the kernel uses the physical counter, since each core's virtual one has any offset. */
#define UNCONFIGURED "/proc/device-tree/timer/arm,cpu-registers-not-fw-configured"

/** Before Linux 4.20, a 32-bit program gets SIGILL on a core whose counter is trapped. */
static bool kernel_serves_traps(void)
{
	struct utsname system;
	return uname(&system) == 0 && strverscmp(system.release, "4.20") >= 0;
}

bool cpu_counter_is_trusted(void)
{
	return is_current("arch_sys_counter") && kernel_serves_traps() &&
	       access(UNCONFIGURED, F_OK) != 0;
}

static uint64_t read_unordered(void)
{
	uint64_t count;
#ifdef __aarch64__
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(count)::"memory");
#else
	__asm__ volatile("mrrc p15, 1, %Q0, %R0, c14" : "=r"(count)::"memory");
#endif
	return count;
}

uint64_t cpu_counter_read(void)
{
	__asm__ volatile("isb" ::: "memory");
	uint64_t count = read_unordered();
	__asm__ volatile("isb" ::: "memory");
	return count;
}

static uint64_t enter_the_kernel(void)
{
	return (uint64_t)syscall(SYS_getppid);
}

static uint64_t least_time_of(uint64_t (*action)(void))
{
	uint64_t least_ns = UINT64_MAX;
	for (int trial = 0; trial < TRIALS; trial++) {
		uint64_t start_ns = clock_now_ns();
		for (int i = 0; i < READS; i++)
			action();
		uint64_t time_ns = clock_now_ns() - start_ns;
		least_ns = MIN(least_ns, time_ns);
	}
	return least_ns;
}

/** Only its log says that the kernel traps the counter for an erratum, but the time shows it. */
static bool is_read_directly(void)
{
	return 2 * least_time_of(read_unordered) < least_time_of(enter_the_kernel);
}

#else

bool cpu_counter_is_trusted(void)
{
	(void)is_current;
	return false;
}

static bool is_read_directly(void)
{
	return false;
}

uint64_t cpu_counter_read(void)
{
	return 0;
}

#endif

bool cpu_counter_is_usable(void)
{
	return feature_is_allowed("counter-time") && cpu_counter_is_trusted() && is_read_directly();
}
