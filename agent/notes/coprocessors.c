#include "agent/notes/coprocessors.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct error *coprocessors_create(struct source_context *context, struct coprocessors **out)
{
	return NULL;
}
void coprocessors_destroy(struct coprocessors *coprocessors)
{
}
struct error *coprocessors_end_round(struct coprocessors *coprocessors, bool is_last)
{
	return NULL;
}
void coprocessors_define(struct coprocessors *coprocessors, struct author author,
			 const struct gharial_aux_core *core, struct bytes name)
{
}
void coprocessors_add_image(struct coprocessors *coprocessors, struct author author,
			    const struct gharial_aux_image *image, int fd, struct bytes path)
{
	fd_close(&fd);
}
void coprocessors_add_sample(struct coprocessors *coprocessors, struct author author, uint32_t core,
			     uint64_t time_ns, uint64_t program_counter)
{
}
