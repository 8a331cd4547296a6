/* This module gives access to open62541's descriptions of the standard's data types. */
#ifndef SCITS_OPCUA_TYPES_H
#define SCITS_OPCUA_TYPES_H

#include <open62541/types.h>

/* This is a copy of UA_TYPES, with the same indexes, that still has the ids of the binary
 * encodings. types.c explains why they are removed from the original. */
extern UA_DataType standard_types[UA_TYPES_COUNT];

#endif
