/* A file counter's request and path, which a remote host sends, and the numbers in a file. */
#include <linux/magic.h>
#include <sys/vfs.h>

#include "agent/sources/polled/file_request.h"
#include "agent/sources/polled/numbers.h"
#include "agent/sources/polled/public_file.h"
#include "protocol/base/text.h"
#include "tests/fuzz/fuzz.h"

static void check_path(const char *folder, const char *rest)
{
	AUTO_FREE char *path = text_format("%s%s", folder, rest);
	AUTO_CLOSE int fd = -1;
	if (!path || !fuzz_ok(public_file_find(path, &fd)))
		return;
	struct statfs system;
	struct stat status;
	fuzz_require(!fstatfs(fd, &system) && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
		     status.st_mode & S_IROTH &&
		     (system.f_type == SYSFS_MAGIC || system.f_type == PROC_SUPER_MAGIC));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = bytes_to_string(bytes_make(data, size));
	fuzz_require(text);
	struct number number;
	int64_t scaled;
	if (number_parse(text, &number)) {
		fuzz_require(abs(number.millionths) < MILLION);
		if (number_scale(number, true, &scaled))
			fuzz_require(scaled / MILLION == number.whole);
	}
	uint64_t value;
	if (number_by_key(text, "a:", &value))
		fuzz_require(strstr(text, "a:"));
	check_path("/sys/class/net/lo/", text);
	check_path("/proc/", text);
	struct file_request request;
	if (fuzz_ok(file_request_parse(text, &request)))
		fuzz_require(!strchr(request.path, '=') && (!request.regex || *request.regex));
	return 0;
}
