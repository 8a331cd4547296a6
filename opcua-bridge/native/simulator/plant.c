#include "plant.h"

#include "nodes.h"

#include <stdio.h>

enum { NAME_LENGTH = 64 };

size_t plant_size(const plant_state *plant) {
    return plant_signal_count + plant->options->counters;
}

UA_DateTime plant_time_of(const plant_state *plant, int64_t tick) {
    return UA_DATETIME_UNIX_EPOCH + tick * plant->options->period;
}

int64_t plant_tick_at(const plant_state *plant, UA_DateTime time) {
    if (time < UA_DATETIME_UNIX_EPOCH) {
        return -1;
    }
    return (time - UA_DATETIME_UNIX_EPOCH) / plant->options->period;
}

UA_DataValue plant_sample(const plant_state *plant,
                          size_t variable,
                          int64_t tick,
                          sample_storage *storage) {
    int type = UA_TYPES_INT64;
    storage->count = tick;
    if (variable < plant_signal_count) {
        const plant_signal *signal = &plant_signals[variable];
        double seconds = (double)(tick * plant->options->period) / UA_DATETIME_SEC;
        double value = signal_at(signal, &plant->options->incidents, seconds);
        type = signal->type;
        if (type == UA_TYPES_DOUBLE) {
            storage->real = value;
        } else if (type == UA_TYPES_BOOLEAN) {
            storage->flag = value > 0;
        } else {
            storage->state = (int32_t)value;
        }
    }
    return (UA_DataValue){
        .value = {.type = &UA_TYPES[type],
                  .data = storage,
                  .storageType = UA_VARIANT_DATA_NODELETE},
        .sourceTimestamp = plant_time_of(plant, tick),
        .hasValue = true,
        .hasSourceTimestamp = true,
    };
}

static UA_NodeId node_of(const plant_state *plant, size_t variable) {
    return UA_NODEID_NUMERIC(plant->namespace_index, (UA_UInt32)variable + 1);
}

static UA_StatusCode add_plant_variable(const plant_state *plant,
                                        UA_Server *server,
                                        size_t variable,
                                        const char *folder,
                                        const char *name,
                                        const char *description) {
    sample_storage storage;
    UA_VariableAttributes attributes = UA_VariableAttributes_default;
    attributes.value = plant_sample(plant, variable, plant->tick, &storage).value;
    attributes.dataType = attributes.value.type->typeId;
    attributes.valueRank = UA_VALUERANK_SCALAR;
    attributes.description = UA_LOCALIZEDTEXT("en", (char *)description);
    attributes.historizing = plant->options->history > 0;
    attributes.accessLevel = UA_ACCESSLEVELMASK_READ;
    if (attributes.historizing) {
        attributes.accessLevel |= UA_ACCESSLEVELMASK_HISTORYREAD;
    }
    return add_variable(server, node_of(plant, variable), folder, name, attributes);
}

/* The alarm gives its limits to clients that look for them. It is never raised. */
static UA_StatusCode add_limit_alarm(UA_Server *server,
                                     UA_NodeId variable,
                                     const plant_signal *signal) {
    UA_NodeId alarm;
    UA_StatusCode status = UA_Server_addObjectNode(server,
                                                   UA_NODEID_NUMERIC(1, 0),
                                                   UA_NODEID_NULL,
                                                   UA_NODEID_NULL,
                                                   UA_QUALIFIEDNAME(1, "LevelAlarm"),
                                                   STANDARD(EXCLUSIVELEVELALARMTYPE),
                                                   UA_ObjectAttributes_default,
                                                   NULL,
                                                   &alarm);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    status = UA_Server_addReference(
        server, variable, STANDARD(HASCONDITION), UA_EXPANDEDNODEID_NODEID(alarm), true);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    double low = signal->low;
    status = add_property(server, alarm, "LowLimit", &low, 0, UA_TYPES_DOUBLE);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    double high = signal->high;
    return add_property(server, alarm, "HighLimit", &high, 0, UA_TYPES_DOUBLE);
}

/* The instrument's range goes beyond each alarm limit by the distance between the two. It does not
 * go below zero unless the lower limit does. */
static UA_Range instrument_range(const plant_signal *signal) {
    double width = signal->high - signal->low;
    UA_Range range = {.low = signal->low - width, .high = signal->high + width};
    if (signal->low >= 0 && range.low < 0) {
        range.low = 0;
    }
    return range;
}

static UA_StatusCode add_signal_properties(UA_Server *server,
                                           UA_NodeId node,
                                           const plant_signal *signal) {
    if (signal->type == UA_TYPES_INT32) {
        UA_LocalizedText states[] = {UA_LOCALIZEDTEXT("en", "Off"),
                                     UA_LOCALIZEDTEXT("en", "Ramping"),
                                     UA_LOCALIZEDTEXT("en", "On"),
                                     UA_LOCALIZEDTEXT("en", "Tripped")};
        return add_property(server,
                            node,
                            "EnumStrings",
                            states,
                            sizeof states / sizeof *states,
                            UA_TYPES_LOCALIZEDTEXT);
    }
    if (!signal->unit) {
        return UA_STATUSCODE_GOOD;
    }
    UA_EUInformation unit = {.unitId = -1,
                             .displayName = UA_LOCALIZEDTEXT("en", (char *)signal->unit)};
    UA_Range span = instrument_range(signal);
    UA_StatusCode status =
        add_property(server, node, "EngineeringUnits", &unit, 0, UA_TYPES_EUINFORMATION);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    status = add_property(server, node, "EURange", &span, 0, UA_TYPES_RANGE);
    if (status != UA_STATUSCODE_GOOD) {
        return status;
    }
    return add_limit_alarm(server, node, signal);
}

static void write_tick(const plant_state *plant, UA_Server *server) {
    for (size_t variable = 0; variable < plant_size(plant); variable++) {
        sample_storage storage;
        UA_DataValue sample = plant_sample(plant, variable, plant->tick, &storage);
        (void)UA_Server_writeDataValue(server, node_of(plant, variable), sample);
    }
}

UA_StatusCode plant_build(plant_state *plant, UA_Server *server) {
    char name[NAME_LENGTH];
    for (size_t i = 0; i < plant->options->extra_namespaces; i++) {
        (void)snprintf(name, sizeof name, "urn:scits:unused:%zu", i);
        UA_Server_addNamespace(server, name);
    }
    plant->namespace_index = UA_Server_addNamespace(server, "urn:scits:plant");

    UA_StatusCode status = add_type_examples(server, plant->namespace_index);
    for (size_t i = 0; i < plant_signal_count && status == UA_STATUSCODE_GOOD; i++) {
        const plant_signal *signal = &plant_signals[i];
        status =
            add_plant_variable(plant, server, i, signal->folder, signal->name, signal->description);
        if (status == UA_STATUSCODE_GOOD) {
            status = add_signal_properties(server, node_of(plant, i), signal);
        }
    }
    for (size_t i = 0; i < plant->options->counters && status == UA_STATUSCODE_GOOD; i++) {
        (void)snprintf(name, sizeof name, "V%06zu", i + 1);
        status = add_plant_variable(plant, server, plant_signal_count + i, "Load", name, "");
    }
    plant->tick = plant_tick_at(plant, UA_DateTime_now());
    write_tick(plant, server);
    return status;
}

bool plant_advance(plant_state *plant, UA_Server *server) {
    if (plant->tick >= plant_tick_at(plant, UA_DateTime_now())) {
        return false;
    }
    plant->tick++;
    write_tick(plant, server);
    return true;
}
