/* Reads a line of a script. */
#include "step.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#define FIELD(name)                                                                                                    \
  { #name, offsetof(struct Step, name), sizeof(((struct Step*)0)->name) == sizeof(struct List) }

static const struct Field {
  const char* name;
  size_t offset;
  bool is_list;
} kFields[] = {FIELD(on),     FIELD(slot),  FIELD(peer),   FIELD(source),    FIELD(tag),  FIELD(count),
               FIELD(offset), FIELD(color), FIELD(key),    FIELD(exclusive), FIELD(list), FIELD(second),
               FIELD(data),   FIELD(place), FIELD(expect), FIELD(verify)};

static struct List parse_values(char* text) {
  struct List list = {0};
  while (*text != '\0') {
    if (list.size == kMostValues) fail("a list is too long");
    list.at[list.size++] = (int)strtol(text, &text, 10);
    if (*text != '\0') ++text;
  }
  return list;
}

static void parse_field(char* word, struct Step* step) {
  char* value = strchr(word, '=');
  if (value == NULL) fail("a field has no value");
  *value++ = '\0';
  const struct List list = parse_values(value);
  for (const struct Field* field = kFields; field < kFields + sizeof kFields / sizeof *kFields; ++field) {
    if (strcmp(word, field->name) != 0) continue;
    if (field->is_list)
      memcpy((char*)step + field->offset, &list, sizeof list);
    else
      memcpy((char*)step + field->offset, list.at, sizeof(int));
    return;
  }
  fail("a field is unknown");
}

/* False for a comment, and for another rank's line. */
bool parse_step(char* line, int rank, struct Step* step) {
  int owner, length;
  *step = (struct Step){0};
  if (sscanf(line, "%d %47s%n", &owner, step->call, &length) != 2 || owner != rank) return false;
  char* rest;
  for (char* word = strtok_r(line + length, " \n", &rest); word != NULL; word = strtok_r(NULL, " \n", &rest))
    parse_field(word, step);
  return true;
}
