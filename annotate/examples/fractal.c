/*
 * A program to try Gharial on. It zooms into the Mandelbrot set for some seconds, marks each level
 * of zoom, and prints the view that it began with.
 *
 *     gharial record -- gharial-example [SECONDS]
 *     gharial report
 *     gharial report --view log
 */
#include <stdio.h>
#include <stdlib.h>

#include "streamline_annotate.h"

/* The stages are kept as functions of their own, so that a profile can tell them apart. */
#if __has_attribute(noipa)
#define STAGE __attribute__((noipa))
#else
#define STAGE __attribute__((noinline))
#endif

enum {
	WIDTH = 432,
	HEIGHT = 240,
	MAX_ITERATIONS = 96,
	BLUR_RADIUS = 4,
	ZOOM_LEVELS = 8,
	TEXT_COLUMNS = 72,
	TEXT_ROWS = 20,
};

struct picture {
	unsigned char pixels[HEIGHT][WIDTH];
};

static int iterations_to_escape(double real, double imaginary)
{
	double x = 0, y = 0;
	int iterations = 0;
	for (; iterations < MAX_ITERATIONS && x * x + y * y < 4; iterations++) {
		double next_x = x * x - y * y + real;
		y = 2 * x * y + imaginary;
		x = next_x;
	}
	return iterations;
}

static STAGE void render_fractal(struct picture *picture, int zoom)
{
	double step = 3.6 / WIDTH / zoom;
	double left = -0.745 - step * WIDTH / 2, top = 0.113 - 0.113 / zoom - step * HEIGHT / 2;
	for (int y = 0; y < HEIGHT; y++) {
		for (int x = 0; x < WIDTH; x++) {
			int iterations = iterations_to_escape(left + x * step, top + y * step);
			picture->pixels[y][x] = (unsigned char)(iterations * 255 / MAX_ITERATIONS);
		}
	}
}

static int clamp(int value, int limit)
{
	return value < 0 ? 0 : value >= limit ? limit - 1 : value;
}

static STAGE void blur_picture(struct picture *blurred, const struct picture *sharp)
{
	const int side = 2 * BLUR_RADIUS + 1;
	for (int y = 0; y < HEIGHT; y++) {
		for (int x = 0; x < WIDTH; x++) {
			int sum = 0;
			for (int row = y - BLUR_RADIUS; row <= y + BLUR_RADIUS; row++) {
				const unsigned char *line = sharp->pixels[clamp(row, HEIGHT)];
				for (int column = x - BLUR_RADIUS; column <= x + BLUR_RADIUS;
				     column++)
					sum += line[clamp(column, WIDTH)];
			}
			blurred->pixels[y][x] = (unsigned char)(sum / (side * side));
		}
	}
}

static STAGE uint32_t checksum_picture(const struct picture *picture)
{
	uint32_t crc = UINT32_MAX;
	for (int y = 0; y < HEIGHT; y++) {
		for (int x = 0; x < WIDTH; x++) {
			crc ^= picture->pixels[y][x];
			for (int bit = 0; bit < 8; bit++)
				crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
		}
	}
	return ~crc;
}

static STAGE uint32_t draw_frame(struct picture *picture, int zoom)
{
	static struct picture sharp;
	render_fractal(&sharp, zoom);
	blur_picture(picture, &sharp);
	return checksum_picture(picture);
}

static void print_picture(const struct picture *picture)
{
	static const char shades[] = " .:-=+*#%@";
	for (int y = HEIGHT / TEXT_ROWS / 2; y < HEIGHT; y += HEIGHT / TEXT_ROWS) {
		for (int x = 0; x < WIDTH; x += WIDTH / TEXT_COLUMNS)
			putchar(shades[picture->pixels[y][x] * (sizeof(shades) - 1) / 256]);
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	char *rest = "";
	double seconds = argc > 1 ? strtod(argv[1], &rest) : 2;
	if (argc > 2 || *rest || !(seconds > 0 && seconds < 1e6)) {
		fprintf(stderr, "usage: %s [SECONDS]\n", argv[0]);
		return 2;
	}

	ANNOTATE_SETUP;
	ANNOTATE_MARKER_COLOR_STR(ANNOTATE_GREEN, "start");

	static struct picture picture;
	unsigned frames = 0;
	uint32_t checksum = 0;
	for (int level = 0; level < ZOOM_LEVELS; level++) {
		char label[32];
		snprintf(label, sizeof(label), "zoom x%d", 1 << level);
		ANNOTATE_MARKER_STR(label);

		uint64_t end_ns = gator_get_time() + (uint64_t)(seconds * 1e9 / ZOOM_LEVELS);
		do {
			checksum = draw_frame(&picture, 1 << level);
			frames++;
		} while (gator_get_time() < end_ns);
		if (level == 0)
			print_picture(&picture);
	}

	ANNOTATE_MARKER_COLOR_STR(ANNOTATE_RED, "done");
	printf("%u frames; the last has the checksum %08x\n", frames, (unsigned)checksum);
	return 0;
}
