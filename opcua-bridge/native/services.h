/* The services that the client may send. */
#ifndef SCITS_OPCUA_SERVICES_H
#define SCITS_OPCUA_SERVICES_H

#include <open62541/types.h>

typedef struct {
    const UA_DataType *request;
    const UA_DataType *response;
} service_types;

/* By the id of the request's binary encoding. NULL for any other service. */
const service_types *find_service(uint32_t encoding_id);

#endif
