#include "history.h"

#include <string.h>
#include <sys/param.h>

/* These limit the work of one request. A continuation point leads to the rest. */
enum {
    MAX_VALUES_PER_NODE = 10000,
    MAX_TICKS_PER_NODE = 1000000,
};

static bool changes_at(const plant_state *plant, size_t variable, int64_t tick) {
    sample_storage storage;
    sample_storage earlier_storage;
    UA_Variant value = plant_sample(plant, variable, tick, &storage).value;
    UA_Variant earlier = plant_sample(plant, variable, tick - 1, &earlier_storage).value;
    return memcmp(value.data, earlier.data, value.type->memSize) != 0;
}

/* Returns the first tick to look at, which is never before `oldest`. If bounds are asked for, it is
 * the change that was current at the start of the range. */
static int64_t first_tick(const plant_state *plant,
                          size_t variable,
                          const UA_ReadRawModifiedDetails *range,
                          int64_t oldest) {
    if (!range->returnBounds) {
        return MAX(plant_tick_at(plant, range->startTime - 1) + 1, oldest);
    }
    int64_t tick = plant_tick_at(plant, range->startTime);
    int64_t earliest = MAX(oldest, tick - MAX_VALUES_PER_NODE);
    while (tick > earliest && !changes_at(plant, variable, tick)) {
        tick--;
    }
    return MAX(tick, oldest);
}

static bool is_plant_variable(const plant_state *plant, const UA_NodeId *id) {
    return id->namespaceIndex == plant->namespace_index &&
           id->identifierType == UA_NODEIDTYPE_NUMERIC && id->identifier.numeric >= 1 &&
           id->identifier.numeric <= plant_size(plant);
}

static UA_StatusCode append_value(const plant_state *plant,
                                  size_t variable,
                                  int64_t tick,
                                  UA_HistoryData *data) {
    sample_storage storage;
    UA_DataValue sample = plant_sample(plant, variable, tick, &storage);
    return UA_DataValue_copy(&sample, &data->dataValues[data->dataValuesSize++]);
}

/* A continuation point is just the next tick, so the server has none to keep or release. */
static UA_StatusCode read_node(const plant_state *plant,
                               const UA_ReadRawModifiedDetails *range,
                               const UA_HistoryReadValueId *node,
                               UA_HistoryData *data,
                               UA_ByteString *continuation) {
    bool is_forwards = range->startTime > 0 && range->endTime >= range->startTime;
    if (!is_plant_variable(plant, &node->nodeId) || !is_forwards) {
        return UA_STATUSCODE_BADHISTORYOPERATIONUNSUPPORTED;
    }
    size_t variable = (size_t)node->nodeId.identifier.numeric - 1;

    int64_t oldest = plant->tick - plant->options->history / plant->options->period;
    int64_t tick = first_tick(plant, variable, range, oldest);
    if (node->continuationPoint.length == sizeof tick) {
        memcpy(&tick, node->continuationPoint.data, sizeof tick);
        tick = MIN(MAX(tick, oldest), plant->tick + 1);
    }
    int64_t last = MIN(plant_tick_at(plant, range->endTime - 1), plant->tick);

    int64_t max_values = MIN(MAX_VALUES_PER_NODE, last - tick + 1);
    if (range->numValuesPerNode != 0) {
        max_values = MIN(max_values, (int64_t)range->numValuesPerNode);
    }
    if (max_values <= 0) {
        return UA_STATUSCODE_GOODNODATA;
    }
    data->dataValues = UA_Array_new((size_t)max_values, &UA_TYPES[UA_TYPES_DATAVALUE]);
    if (!data->dataValues) {
        return UA_STATUSCODE_BADOUTOFMEMORY;
    }

    bool is_bound = range->returnBounds && node->continuationPoint.length == 0;
    int64_t end = MIN(last, tick + MAX_TICKS_PER_NODE);
    while (tick <= end && data->dataValuesSize < (size_t)max_values) {
        if (is_bound || tick == oldest || changes_at(plant, variable, tick)) {
            UA_StatusCode status = append_value(plant, variable, tick, data);
            if (status != UA_STATUSCODE_GOOD) {
                return status;
            }
        }
        is_bound = false;
        tick++;
    }
    if (tick > last) {
        return UA_STATUSCODE_GOOD;
    }
    UA_ByteString next_tick = {.length = sizeof tick, .data = (UA_Byte *)&tick};
    return UA_ByteString_copy(&next_tick, continuation);
}

static void read_raw(UA_Server *server,
                     void *context,
                     const UA_NodeId *session,
                     void *session_context,
                     const UA_RequestHeader *header,
                     const UA_ReadRawModifiedDetails *range,
                     UA_TimestampsToReturn timestamps,
                     UA_Boolean release,
                     size_t count,
                     const UA_HistoryReadValueId *nodes,
                     UA_HistoryReadResponse *response,
                     UA_HistoryData *const *const data) {
    (void)server;
    (void)session;
    (void)session_context;
    (void)header;
    (void)timestamps;
    if (release) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        UA_HistoryReadResult *result = &response->results[i];
        result->statusCode =
            read_node(context, range, &nodes[i], data[i], &result->continuationPoint);
    }
}

UA_HistoryDatabase history_of(plant_state *plant) {
    return (UA_HistoryDatabase){.context = plant, .readRaw = read_raw};
}
