/* The native methods of Native.java. Text arrives as arrays of UTF-8 that end in a zero. */
#include <jni.h>

#include "gator_aux.h"

/** NULL, which the library takes as empty, for null and if memory is short. */
static const char *text_borrow(JNIEnv *env, jbyteArray array)
{
	if (!array)
		return NULL;
	jbyte *text = (*env)->GetByteArrayElements(env, array, NULL);
	if (!text)
		(*env)->ExceptionClear(env);
	return (const char *)text;
}

static void text_return(JNIEnv *env, jbyteArray array, const char *text)
{
	if (text)
		(*env)->ReleaseByteArrayElements(env, array, (jbyte *)text, JNI_ABORT);
}

/** Never 0. Java's Thread will not do: a virtual one moves between the threads that we see. */
static uint32_t thread_number(void)
{
	static uint32_t last;
	static __thread uint32_t own;
	while (!own)
		own = __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
	return own;
}

#define UNUSED __attribute__((unused))

static jboolean is_capturing(UNUSED JNIEnv *env, UNUSED jclass type)
{
	return gator_aux_is_capturing() ? JNI_TRUE : JNI_FALSE;
}

static void set_marker(JNIEnv *env, UNUSED jclass type, jint color, jbyteArray array)
{
	const char *text = text_borrow(env, array);
	gator_annotate_marker_color((uint32_t)color, text);
	text_return(env, array, text);
}

static void set_text(JNIEnv *env, UNUSED jclass type, jint channel, jint color, jbyteArray array)
{
	const char *text = text_borrow(env, array);
	gator_annotate_color((uint32_t)channel, (uint32_t)color, text);
	text_return(env, array, text);
}

static void name_channel(JNIEnv *env, UNUSED jclass type, jint channel, jint group,
			 jbyteArray array)
{
	const char *name = text_borrow(env, array);
	gator_annotate_name_channel((uint32_t)channel, (uint32_t)group, name);
	text_return(env, array, name);
}

static void name_group(JNIEnv *env, UNUSED jclass type, jint group, jbyteArray array)
{
	const char *name = text_borrow(env, array);
	gator_annotate_name_group((uint32_t)group, name);
	text_return(env, array, name);
}

static void define_counter(JNIEnv *env, UNUSED jclass type, jint id, jboolean is_delta, jint scale,
			   jbyteArray title_array, jbyteArray name_array, jbyteArray unit_array)
{
	const char *title = text_borrow(env, title_array);
	const char *name = text_borrow(env, name_array);
	const char *unit = text_borrow(env, unit_array);
	gator_annotate_counter((uint32_t)id, title, name, 0,
			       is_delta ? ANNOTATE_DELTA : ANNOTATE_ABSOLUTE,
			       is_delta ? ANNOTATE_ACCUMULATE : ANNOTATE_MAXIMUM, unit,
			       (uint32_t)scale, ANNOTATE_STACKED, ANNOTATE_FILL, 0, 0, 0, 0, NULL,
			       NULL, 0, ANNOTATE_COLOR_CYCLE, NULL);
	text_return(env, unit_array, unit);
	text_return(env, name_array, name);
	text_return(env, title_array, title);
}

static void set_counter(UNUSED JNIEnv *env, UNUSED jclass type, jint id, jlong value)
{
	gator_annotate_counter_value(0, (uint32_t)id, value);
}

/** A region's number means something only on its thread, so the handle holds both. */
static jlong begin_region(JNIEnv *env, UNUSED jclass type, jint color, jbyteArray array)
{
	const char *name = text_borrow(env, array);
	uint32_t number = gator_annotate_region_begin((uint32_t)color, name);
	text_return(env, array, name);
	return (jlong)((uint64_t)thread_number() << 32 | number);
}

static jboolean end_region(UNUSED JNIEnv *env, UNUSED jclass type, jlong handle)
{
	if ((uint64_t)handle >> 32 != thread_number())
		return JNI_FALSE;
	gator_annotate_region_end((uint32_t)handle);
	return JNI_TRUE;
}

JNIEXPORT jint JNI_OnLoad(JavaVM *vm, UNUSED void *reserved)
{
	static const JNINativeMethod methods[] = {
		{ "isCapturing", "()Z", is_capturing },
		{ "setMarker", "(I[B)V", set_marker },
		{ "setText", "(II[B)V", set_text },
		{ "nameChannel", "(II[B)V", name_channel },
		{ "nameGroup", "(I[B)V", name_group },
		{ "defineCounter", "(IZI[B[B[B)V", define_counter },
		{ "setCounter", "(IJ)V", set_counter },
		{ "beginRegion", "(I[B)J", begin_region },
		{ "endRegion", "(J)Z", end_region },
	};
	JNIEnv *env;
	if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_6) != JNI_OK)
		return JNI_ERR;
	jclass type = (*env)->FindClass(env, "gharial/annotate/Native");
	jint count = sizeof(methods) / sizeof(*methods);
	if (!type || (*env)->RegisterNatives(env, type, methods, count) != JNI_OK)
		return JNI_ERR;
	gator_annotate_setup();
	return JNI_VERSION_1_6;
}
