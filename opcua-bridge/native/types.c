#include "types.h"

#include "client.h"

UA_DataType standard_types[UA_TYPES_COUNT];

static bool is_sent_or_awaited_by_library(size_t index) {
    return index == UA_TYPES_OPENSECURECHANNELREQUEST ||
           index == UA_TYPES_CLOSESECURECHANNELREQUEST || index == UA_TYPES_FINDSERVERSREQUEST ||
           index == UA_TYPES_FINDSERVERSRESPONSE;
}

/* open62541 unpacks each ExtensionObject whose encoding it finds in UA_TYPES, and before 1.4.19 it
 * does so without regard to the object's length. It also gives up a whole message for one value in
 * it that it cannot decode. With the encodings taken out of that table, it only checks the length
 * and copies the body, which the caller then decodes. */
__attribute__((constructor)) static void hide_encodings(void) {
    for (size_t i = 0; i < UA_TYPES_COUNT; i++) {
        standard_types[i] = UA_TYPES[i];
        if (!is_sent_or_awaited_by_library(i)) {
            UA_TYPES[i].binaryEncodingId = UA_NODEID_NUMERIC(UA_UINT16_MAX, UA_UINT32_MAX);
        }
    }
}

/* Returns the id of the type by whose rules a value of this type is encoded. */
static uint32_t encoded_as(const UA_DataType *type) {
    if (type->typeKind == UA_DATATYPEKIND_ENUM) {
        return UA_TYPES[UA_TYPES_INT32].typeId.identifier.numeric;
    }

    /* The table starts with the built-in types in the order of their kinds. So this turns a derived
     * type such as Duration into its built-in one, Double. */
    if (type->typeKind <= UA_DATATYPEKIND_DIAGNOSTICINFO) {
        return UA_TYPES[type->typeKind].typeId.identifier.numeric;
    }
    return type->typeId.identifier.numeric;
}

void scits_ua_list_standard_fields(scits_ua_on_field on_field, void *context) {
    for (const UA_DataType *type = standard_types; type < standard_types + UA_TYPES_COUNT; type++) {
        if (type->typeKind != UA_DATATYPEKIND_STRUCTURE) {
            continue;
        }
        for (const UA_DataTypeMember *member = type->members;
             member < type->members + type->membersSize;
             member++) {
            const scits_ua_field field = {
                .name = member->memberName,
                .structure = type->typeId.identifier.numeric,
                .encoding = type->binaryEncodingId.identifier.numeric,
                .type = encoded_as(member->memberType),
                .dimensions = member->isArray,
            };
            on_field(context, &field);
        }
    }
}
