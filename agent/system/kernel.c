#include "agent/system/kernel.h"

#include <fcntl.h>

#include <mbedtls/md.h>

#include "protocol/base/file.h"

#define SHA256_SIZE 32

void kernel_read_identity(struct identity *out)
{
	*out = (struct identity){ .kind = IDENTITY_NONE };
	AUTO(buffer_deinit) struct buffer facts = { 0 };
	AUTO(buffer_deinit) struct buffer modules = { 0 };
	if (file_read("/proc/sys/kernel/random/boot_id", KIB, &facts) != 0)
		return;
	if (file_read("/proc/modules", MIB, &modules) == 0 && *buffer_string(&modules)) {
		// NAME SIZE USES USERS STATE ADDRESS, of which the middle keeps changing.
		for (char *rest = (char *)modules.data, *line; (line = strsep(&rest, "\n"));) {
			buffer_put(&facts, line, strcspn(line, " "));
			const char *address = strstr(line, " 0x");
			buffer_put_string(&facts, address ? address : "");
		}
	}
	if (!facts.failed && mbedtls_md(mbedtls_md_info_from_type(MBEDTLS_MD_SHA256), facts.data,
					facts.size, out->data) == 0) {
		out->kind = IDENTITY_BOOT;
		out->size = SHA256_SIZE;
	}
}

const char *kernel_symbols_problem(void)
{
	AUTO_CLOSE int fd = open(KERNEL_SYMBOLS_PATH, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return "the kernel has no readable " KERNEL_SYMBOLS_PATH;
	// Hidden addresses are all zeros. Some kernels do begin with a symbol or two at 0.
	char text[2048];
	ssize_t size = read(fd, text, sizeof(text) - 1);
	text[MAX(size, 0)] = '\0';
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (strtoull(line, NULL, 16))
			return NULL;
	}
	return "kernel.kptr_restrict hides the kernel's addresses from gatord";
}
