#include "history.h"

#include <string.h>

enum { MAX_VALUES_PER_NODE = 10000, MAX_TICKS_PER_NODE = 1000000 };

static int64_t lesser(int64_t first, int64_t second) {
    return first < second ? first : second;
}

static bool changes_at(const plant_state *plant, size_t variable, int64_t tick) {
    sample_storage storage, earlier_storage;
    UA_Variant value = plant_sample(plant, variable, tick, &storage).value;
    UA_Variant earlier = plant_sample(plant, variable, tick - 1, &earlier_storage).value;
    return memcmp(value.data, earlier.data, value.type->memSize) != 0;
}

/* The first tick to look at. With bounds it is the change that was current at the start, or the
 * oldest tick. */
static int64_t first_tick(const plant_state *plant,
                          size_t variable,
                          const UA_ReadRawModifiedDetails *range,
                          int64_t oldest) {
    int64_t tick = range->returnBounds ? plant_tick_at(plant, range->startTime)
                                       : plant_tick_at(plant, range->startTime - 1) + 1;
    for (int64_t steps = 0; range->returnBounds && tick > oldest && steps < MAX_VALUES_PER_NODE;
         steps++, tick--) {
        if (changes_at(plant, variable, tick)) {
            break;
        }
    }
    return tick > oldest ? tick : oldest;
}

/* A continuation point is the next tick, so none has to be kept or released. */
static UA_StatusCode read_node(const plant_state *plant,
                               const UA_ReadRawModifiedDetails *range,
                               const UA_HistoryReadValueId *node,
                               UA_HistoryData *data,
                               UA_ByteString *continuation) {
    size_t variable = (size_t)node->nodeId.identifier.numeric - 1;
    if (node->nodeId.namespaceIndex != plant->namespace_index ||
        node->nodeId.identifierType != UA_NODEIDTYPE_NUMERIC || variable >= plant_size(plant) ||
        range->startTime <= 0 || range->endTime < range->startTime) {
        return UA_STATUSCODE_BADHISTORYOPERATIONUNSUPPORTED;
    }

    int64_t oldest = plant->tick - plant->options->history / plant->options->period;
    int64_t tick = first_tick(plant, variable, range, oldest);
    bool is_bound = range->returnBounds && node->continuationPoint.length == 0;
    if (node->continuationPoint.length == sizeof tick) {
        memcpy(&tick, node->continuationPoint.data, sizeof tick);
        tick = tick < oldest ? oldest : lesser(tick, plant->tick + 1);
    }
    int64_t last = lesser(plant_tick_at(plant, range->endTime - 1), plant->tick);
    int64_t room = lesser(
        lesser(range->numValuesPerNode ? range->numValuesPerNode : INT32_MAX, MAX_VALUES_PER_NODE),
        last - tick + 1);
    if (room <= 0) {
        return UA_STATUSCODE_GOODNODATA;
    }
    data->dataValues = UA_Array_new((size_t)room, &UA_TYPES[UA_TYPES_DATAVALUE]);
    if (!data->dataValues) {
        return UA_STATUSCODE_BADOUTOFMEMORY;
    }

    UA_StatusCode status = UA_STATUSCODE_GOOD;
    for (int64_t end = lesser(last, tick + MAX_TICKS_PER_NODE);
         tick <= end && data->dataValuesSize < (size_t)room && !status;
         tick++) {
        if (is_bound || tick == oldest || changes_at(plant, variable, tick)) {
            sample_storage storage;
            UA_DataValue sample = plant_sample(plant, variable, tick, &storage);
            status = UA_DataValue_copy(&sample, &data->dataValues[data->dataValuesSize++]);
        }
        is_bound = false;
    }
    return status || tick > last
               ? status
               : UA_ByteString_copy(&(UA_ByteString){sizeof tick, (UA_Byte *)&tick}, continuation);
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
    (void)server, (void)session, (void)session_context, (void)header, (void)timestamps;
    for (size_t i = 0; i < count && !release; i++) {
        response->results[i].statusCode =
            read_node(context, range, &nodes[i], data[i], &response->results[i].continuationPoint);
    }
}

UA_HistoryDatabase history_of(plant_state *plant) {
    return (UA_HistoryDatabase){.context = plant, .readRaw = read_raw};
}
