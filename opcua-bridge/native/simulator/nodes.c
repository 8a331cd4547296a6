#include "nodes.h"

#include <float.h>
#include <math.h>

UA_StatusCode add_folder(UA_Server *server, UA_UInt16 namespace_index, const char *name) {
    UA_NodeId id = UA_NODEID_STRING(namespace_index, (char *)name);
    UA_NodeClass existing;
    if (UA_Server_readNodeClass(server, id, &existing) == UA_STATUSCODE_GOOD) {
        return UA_STATUSCODE_GOOD;
    }
    UA_ObjectAttributes attributes = UA_ObjectAttributes_default;
    attributes.displayName = UA_LOCALIZEDTEXT("en", (char *)name);
    return UA_Server_addObjectNode(server,
                                   id,
                                   STANDARD(OBJECTSFOLDER),
                                   STANDARD(ORGANIZES),
                                   UA_QUALIFIEDNAME(namespace_index, (char *)name),
                                   STANDARD(FOLDERTYPE),
                                   attributes,
                                   NULL,
                                   NULL);
}

UA_StatusCode add_variable(UA_Server *server,
                           UA_NodeId id,
                           const char *folder,
                           const char *name,
                           UA_VariableAttributes attributes) {
    attributes.displayName = UA_LOCALIZEDTEXT("en", (char *)name);
    UA_StatusCode status = add_folder(server, id.namespaceIndex, folder);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    return UA_Server_addVariableNode(server,
                                     id,
                                     UA_NODEID_STRING(id.namespaceIndex, (char *)folder),
                                     STANDARD(HASCOMPONENT),
                                     UA_QUALIFIEDNAME(id.namespaceIndex, (char *)name),
                                     STANDARD(BASEDATAVARIABLETYPE),
                                     attributes,
                                     NULL,
                                     NULL);
}

static UA_VariableAttributes attributes_with_value(void *value, size_t count, int type) {
    UA_VariableAttributes attributes = UA_VariableAttributes_default;
    attributes.dataType = UA_TYPES[type].typeId;
    attributes.valueRank = count > 0 ? UA_VALUERANK_ANY : UA_VALUERANK_SCALAR;
    attributes.value = (UA_Variant){.type = &UA_TYPES[type], .data = value, .arrayLength = count};
    return attributes;
}

UA_StatusCode add_property(
    UA_Server *server, UA_NodeId owner, const char *name, void *value, size_t count, int type) {
    return UA_Server_addVariableNode(server,
                                     UA_NODEID_NUMERIC(1, 0),
                                     owner,
                                     STANDARD(HASPROPERTY),
                                     UA_QUALIFIEDNAME(0, (char *)name),
                                     STANDARD(PROPERTYTYPE),
                                     attributes_with_value(value, count, type),
                                     NULL,
                                     NULL);
}

UA_StatusCode add_type_examples(UA_Server *server, UA_UInt16 namespace_index) {
    UA_String text = UA_STRING("Gr\xC3\xBC\xC3\x9F"
                               "e, \"K\xC3\xA4lte\"");
    UA_ByteString bytes = {3, (UA_Byte[]){0, 255, 16}};
    UA_Guid guid = UA_GUID("09087e75-8e5e-499b-954f-f2a9603db28a");
    UA_NodeId node = UA_NODEID_STRING(namespace_index, "Cryo");
    UA_QualifiedName name = UA_QUALIFIEDNAME(0, "Objects");
    UA_LocalizedText label = UA_LOCALIZEDTEXT("en", "Ready");
    const struct {
        const char *name;
        int type;
        void *value;
        size_t count;
    } examples[] = {
        {"Boolean", UA_TYPES_BOOLEAN, &(UA_Boolean){true}, 0},
        {"SByte", UA_TYPES_SBYTE, &(UA_SByte){INT8_MIN}, 0},
        {"Byte", UA_TYPES_BYTE, &(UA_Byte){UINT8_MAX}, 0},
        {"Int16", UA_TYPES_INT16, &(UA_Int16){INT16_MIN}, 0},
        {"UInt16", UA_TYPES_UINT16, &(UA_UInt16){UINT16_MAX}, 0},
        {"Int32", UA_TYPES_INT32, &(UA_Int32){INT32_MIN}, 0},
        {"UInt32", UA_TYPES_UINT32, &(UA_UInt32){UINT32_MAX}, 0},
        {"Int64", UA_TYPES_INT64, &(UA_Int64){INT64_MIN + 1}, 0},
        {"UInt64", UA_TYPES_UINT64, &(UA_UInt64){UINT64_MAX}, 0},
        {"Float", UA_TYPES_FLOAT, &(UA_Float){0.1F}, 0},
        {"Double", UA_TYPES_DOUBLE, &(UA_Double){DBL_MAX}, 0},
        {"NaN", UA_TYPES_DOUBLE, &(UA_Double){NAN}, 0},
        {"String", UA_TYPES_STRING, &text, 0},
        {"DateTime", UA_TYPES_DATETIME, &(UA_DateTime){UA_DATETIME_UNIX_EPOCH + 1}, 0},
        {"Guid", UA_TYPES_GUID, &guid, 0},
        {"ByteString", UA_TYPES_BYTESTRING, &bytes, 0},
        {"NodeId", UA_TYPES_NODEID, &node, 0},
        {"StatusCode", UA_TYPES_STATUSCODE, &(UA_StatusCode){UA_STATUSCODE_BADTIMEOUT}, 0},
        {"QualifiedName", UA_TYPES_QUALIFIEDNAME, &name, 0},
        {"LocalizedText", UA_TYPES_LOCALIZEDTEXT, &label, 0},
        {"Array", UA_TYPES_DOUBLE, (UA_Double[]){1.5, -INFINITY, 3}, 3},
        {"Structure", UA_TYPES_RANGE, &(UA_Range){-1, 1}, 0},
    };
    UA_StatusCode status = UA_STATUSCODE_GOOD;
    for (size_t i = 0; i < sizeof examples / sizeof *examples && status == UA_STATUSCODE_GOOD;
         i++) {
        UA_VariableAttributes attributes =
            attributes_with_value(examples[i].value, examples[i].count, examples[i].type);
        UA_NodeId id = UA_NODEID_STRING(namespace_index, (char *)examples[i].name);
        status = add_variable(server, id, "Types", examples[i].name, attributes);
    }
    return status;
}
