#include "services.h"

#include "types.h"

#define SERVICE(NAME) \
    { &standard_types[UA_TYPES_##NAME##REQUEST], &standard_types[UA_TYPES_##NAME##RESPONSE] }

static const service_types services[] = {
    SERVICE(PUBLISH),
    SERVICE(REPUBLISH),
    SERVICE(GETENDPOINTS),
    SERVICE(CREATESESSION),
    SERVICE(ACTIVATESESSION),
    SERVICE(CLOSESESSION),
    SERVICE(BROWSE),
    SERVICE(BROWSENEXT),
    SERVICE(READ),
    SERVICE(HISTORYREAD),
    SERVICE(CREATESUBSCRIPTION),
    SERVICE(MODIFYSUBSCRIPTION),
    SERVICE(TRANSFERSUBSCRIPTIONS),
    SERVICE(DELETESUBSCRIPTIONS),
    SERVICE(CREATEMONITOREDITEMS),
    SERVICE(DELETEMONITOREDITEMS),
};

const service_types *find_service(uint32_t encoding_id) {
    for (size_t i = 0; i < sizeof services / sizeof *services; i++) {
        if (services[i].request->binaryEncodingId.identifier.numeric == encoding_id) {
            return &services[i];
        }
    }
    return NULL;
}
