/* The program that seeds are cut from: it has frames of many shapes, and needs no C library. */
int elsewhere(void *room, int number);
int seed_entry(int number);

__attribute__((noinline)) static int leaf(int number)
{
	return number * number + 3;
}

__attribute__((noinline)) static int large_frame(int number)
{
	char room[5000];
	return elsewhere(room, number) + elsewhere(room, leaf(number));
}

__attribute__((noinline)) static int growing_frame(int number)
{
	return elsewhere(__builtin_alloca((unsigned)number), number) + 1;
}

__attribute__((noinline)) static int aligned_frame(int number)
{
	_Alignas(64) double room[8] = { number };
	double before = room[0] / 3;
	return (int)(elsewhere(room, number) * before);
}

int seed_entry(int number)
{
	switch (number) {
	case 0:
		return 0;
	case 1:
		return large_frame(number);
	case 2:
		return growing_frame(number + 7) + 1;
	case 3:
		return aligned_frame(number + 9) + leaf(number);
	default:
		return elsewhere(&number, number);
	}
}
