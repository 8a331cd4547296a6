/* This module adds nodes to the simulator's address space. */
#ifndef SCITS_SIMULATOR_NODES_H
#define SCITS_SIMULATOR_NODES_H

#include <open62541/server.h>

#define STANDARD(NAME) UA_NODEID_NUMERIC(0, UA_NS0ID_##NAME)

/* Adds a folder below Objects, with its name as its id, unless it is there already. */
UA_StatusCode add_folder(UA_Server *server, UA_UInt16 namespace_index, const char *name);

UA_StatusCode add_variable(UA_Server *server,
                           UA_NodeId id,
                           const char *folder,
                           const char *name,
                           UA_VariableAttributes attributes);

/* Adds a property with a standard name, such as EURange. A `count` of 0 makes it a scalar. */
UA_StatusCode add_property(
    UA_Server *server, UA_NodeId owner, const char *name, void *value, size_t count, int type);

/* Adds the folder Types, which has a constant of every built-in type at the edge of its range. */
UA_StatusCode add_type_examples(UA_Server *server, UA_UInt16 namespace_index);

#endif
