/* This module lists the services that the client may send. */
#ifndef SCITS_OPCUA_SERVICES_H
#define SCITS_OPCUA_SERVICES_H

#include <open62541/types.h>

typedef struct {
    const UA_DataType *request;
    const UA_DataType *response;
} service_types;

/* Finds a service by the id of its request's binary encoding. Returns NULL if it is not allowed. */
const service_types *find_service(uint32_t encoding_id);

#endif
