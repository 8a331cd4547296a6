/* open62541's descriptions of the standard's data types. */
#ifndef SCITS_OPCUA_TYPES_H
#define SCITS_OPCUA_TYPES_H

#include <open62541/types.h>

/* A copy of UA_TYPES that still has the ids of the binary encodings. It has the same indexes. */
extern UA_DataType standard_types[UA_TYPES_COUNT];

#endif
