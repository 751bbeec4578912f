#include "agent/daemon/surveyor.h"

#include <poll.h>

#include "agent/capture/log.h"
#include "agent/counters/survey.h"

/** For the survey and the answer together. A driver that hangs must not keep a worker's place. */
#define TIME_LIMIT_S 120

static struct error *answer(const struct session_setup *setup)
{
	AUTO(settings_deinit) struct settings settings = settings_default();
	TRY(settings_from_properties(&settings, &setup->request->start));
	AUTO(offers_deinit) struct offers offers = { 0 };
	TRY(survey_take(setup->files, &settings, setup->is_private, &offers));
	log_line(LOG_STEPS, "%s gets a list of %zu counters", setup->request->address.text,
		 offers.definitions.all.count);

	AUTO(batch_deinit) struct batch batch = { 0 };
	AUTO(frame_codec_deinit) struct frame_codec codec = { 0 };
	AUTO(buffer_deinit) struct buffer frame = { 0 };
	definitions_write(&offers.definitions, &batch);
	TRY(batch_pack(&batch, &codec, FRAME_COUNTERS, 0, &frame));
	link_send(setup->request->link, buffer_bytes(&frame));
	link_shut_down(setup->request->link);
	return NULL;
}

static void await_hang_up(struct link *link)
{
	for (;;) {
		link_exchange(link);
		for (struct frame frame; link_next(link, &frame);)
			continue;
		AUTO_DESTROY(error) struct error *failure = link_check(link);
		if (failure)
			return;
		poll(&(struct pollfd){ .fd = link_fd(link), .events = (short)link_events(link) }, 1,
		     -1);
	}
}

void surveyor_run(const struct session_setup *setup)
{
	alarm(TIME_LIMIT_S);
	AUTO_DESTROY(error) struct error *error = answer(setup);
	if (error)
		request_decline(setup->request, "failed", error->message);
	await_hang_up(setup->request->link);
}
