/*
 * An XML file as a tree of elements and attributes, without the text between them. It is read with
 * libxml2, in any of the encodings of encoding.h. Nothing that it refers to is ever opened.
 * Names match in any letter case, and errors read "FILE:LINE: CAUSE".
 */
#pragma once

#include "protocol/base/arena.h"
#include "protocol/base/buffer.h"

/** Both as stored and as UTF-8. */
#define XML_MAX_SIZE (4 * MIB)

struct xml_attribute {
	const char *name;
	const char *value;   // as written
	const char *trimmed; // without the spaces around it
};

struct xml_element {
	const char *name;
	const struct xml_attribute *attributes;
	size_t attribute_count;
	struct xml_element *parent, *children, *next;

	const struct xml_document *document;
	size_t offset; // of its start tag in the document's text
};

/** All zeros to begin. It must not move, and is to be deinitialized even if reading fails. */
struct xml_document {
	const char *name; // borrowed
	struct xml_element *root;
	struct buffer text; // UTF-8, which parses to the same tree with the same lines
	struct arena arena;
};

void xml_document_deinit(struct xml_document *document);

/** @p root names the element that the document must be. */
struct error *xml_parse(const char *name, struct bytes content, const char *root,
			struct xml_document *out);

/** The same from a file or a pipe. */
struct error *xml_read(const char *path, const char *root, struct xml_document *out);

/** Declares @p child: each child of @p element in turn. */
#define xml_for_each(child, element)                                           \
	for (const struct xml_element *(child) = (element)->children; (child); \
	     (child) = (child)->next)

bool xml_is(const struct xml_element *element, const char *name);

/** An error at the line of an attribute, or with NULL at that of its element. */
struct error *xml_error(const struct xml_element *element, const char *attribute,
			const char *format, ...) PRINTF_LIKE(3) ERROR_CONSTRUCTOR;
