#include "services.h"

#include <pthread.h>
#include <stddef.h>

/* open62541 gives up a whole reply for one value that it cannot decode, such as a matrix with no rows, and Republish
 * would bring the same bytes again. So the notifications of a message stay undecoded, and one variable cannot cost the
 * others their values. This is an ExtensionObject with a body, as it is on the wire. */
typedef struct {
    UA_NodeId type_id;
    UA_Byte encoding;
    UA_ByteString body;
} undecoded;

enum { MOST_MEMBERS = 8 };

typedef struct {
    UA_DataType type;
    UA_DataTypeMember members[MOST_MEMBERS];
} derived_type;

static UA_DataTypeMember undecoded_members[] = {
    {.memberType = &UA_TYPES[UA_TYPES_NODEID]},
    {.memberType = &UA_TYPES[UA_TYPES_BYTE], .padding = offsetof(undecoded, encoding) - sizeof(UA_NodeId)},
    {.memberType = &UA_TYPES[UA_TYPES_BYTESTRING], .padding = offsetof(undecoded, body) - offsetof(undecoded, encoding) - 1},
};

static const UA_DataType undecoded_type = {
    .memSize = sizeof(undecoded),
    .typeKind = UA_DATATYPEKIND_STRUCTURE,
    .membersSize = sizeof undecoded_members / sizeof *undecoded_members,
    .members = undecoded_members,
};

static derived_type message, publish_response, republish_response;

#define SERVICE(NAME) \
    { &UA_TYPES[UA_TYPES_##NAME##REQUEST], &UA_TYPES[UA_TYPES_##NAME##RESPONSE] }

static const service_types services[] = {
    {&UA_TYPES[UA_TYPES_PUBLISHREQUEST], &publish_response.type},
    {&UA_TYPES[UA_TYPES_REPUBLISHREQUEST], &republish_response.type},
    SERVICE(GETENDPOINTS),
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

/* Copies one of the library's types, with another type for one of its members. */
static void derive(derived_type *derived, int original, int replaced, const UA_DataType *replacement) {
    derived->type = UA_TYPES[original];
    derived->type.members = derived->members;
    for (size_t i = 0; i < derived->type.membersSize && i < MOST_MEMBERS; i++) {
        derived->members[i] = UA_TYPES[original].members[i];
        if (derived->members[i].memberType == &UA_TYPES[replaced]) {
            derived->members[i].memberType = replacement;
        }
    }
}

static void derive_responses(void) {
    derive(&message, UA_TYPES_NOTIFICATIONMESSAGE, UA_TYPES_EXTENSIONOBJECT, &undecoded_type);
    derive(&publish_response, UA_TYPES_PUBLISHRESPONSE, UA_TYPES_NOTIFICATIONMESSAGE, &message.type);
    derive(&republish_response, UA_TYPES_REPUBLISHRESPONSE, UA_TYPES_NOTIFICATIONMESSAGE, &message.type);
}

const service_types *find_service(uint32_t encoding_id) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive_responses);
    for (size_t i = 0; i < sizeof services / sizeof *services; i++) {
        if (services[i].request->binaryEncodingId.identifier.numeric == encoding_id) {
            return &services[i];
        }
    }
    return NULL;
}
