"""An OPC UA server on asyncua: python server.py PORT FOLDER. ../README.md says what it holds.

The command "token-policy NAME" on standard input changes the policy that protects passwords and signs logins.
"session-signature wrong" spoils the signature of each new session, and "session-signature right" ends that.
"""

import asyncio
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from asyncua import Server, ua
from asyncua.common.structures104 import new_struct, new_struct_field
from asyncua.crypto.cert_gen import setup_self_signed_certificate
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.server.uaprocessor import UaProcessor
from cryptography.x509.oid import ExtendedKeyUsageOID

PERIOD_MS = 100
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SEND_RESPONSE = UaProcessor.send_response


class Users:
    def get_user(self, _server, username=None, password=None, certificate=None):
        if username is not None and (username, password) != ("shift", "kält e"):
            return None
        return User(role=UserRole.User)


async def secure(server, folder):
    key = folder / "key.pem"
    certificate = folder / "certificate.der"
    uses = [ExtendedKeyUsageOID.SERVER_AUTH]
    await setup_self_signed_certificate(key, certificate, server.get_application_uri(), "plc.invalid", uses, {})
    await server.load_certificate(certificate)
    await server.load_private_key(key)


async def add_motor(server, folder, name, *, is_misdefined):
    namespace = folder.nodeid.NamespaceIndex
    fields = [
        new_struct_field("Speed", ua.VariantType.Double),
        new_struct_field("Label", ua.VariantType.String),
        new_struct_field("Phases", ua.VariantType.Int32, array=True),
    ]
    data_type, _ = await new_struct(server, namespace, f"{name}Type", fields)
    classes = await server.load_data_type_definitions()
    motor = classes[f"{name}Type"](Speed=1.5, Label="left", Phases=[7, 8])
    await folder.add_variable(namespace, name, motor, ua.VariantType.ExtensionObject, data_type.nodeid)
    if is_misdefined:
        definition = await data_type.read_data_type_definition()
        definition.DefaultEncodingId = data_type.nodeid
        await data_type.write_data_type_definition(definition)


async def add_level(server, folder):
    namespace = folder.nodeid.NamespaceIndex
    level = await folder.add_variable(namespace, "Level", 4.2)
    await level.add_property(namespace, "EURange", ua.Range(Low=1.0, High=300.0))
    await level.add_property(namespace, "EngineeringUnits", ua.EUInformation(DisplayName=ua.LocalizedText("K")))
    alarms = await server.nodes.objects.add_folder(namespace, "Alarms")
    alarm = await alarms.add_object(namespace, "LevelAlarm", ua.ObjectIds.ExclusiveLevelAlarmType, False)
    await alarm.add_property(namespace, "LowLimit", 3.0)
    await alarm.add_property(namespace, "HighLimit", 5.0)
    await level.add_reference(alarm, ua.ObjectIds.HasCondition)


def present_tick():
    return time.time_ns() // (PERIOD_MS * 1_000_000)


async def write_tick(counters, tick):
    source_time = EPOCH + timedelta(milliseconds=tick * PERIOD_MS)
    for counter in counters:
        await counter.write_value(ua.DataValue(ua.Variant(float(tick)), SourceTimestamp=source_time))


async def count(counters, tick):
    while True:
        while tick < present_tick():
            tick += 1
            await write_tick(counters, tick)
        await asyncio.sleep(0.01)


def set_token_policy(server, name):
    for endpoint in server.iserver.endpoints:
        for token in endpoint.UserIdentityTokens:
            token.SecurityPolicyUri = f"http://opcfoundation.org/UA/SecurityPolicy#{name}"


def send_with_wrong_signature(processor, handle, sequence_header, response, *rest, **named):
    if isinstance(response, ua.CreateSessionResponse):
        signature = response.Parameters.ServerSignature
        signature.Signature = signature.Signature[::-1]
    SEND_RESPONSE(processor, handle, sequence_header, response, *rest, **named)


def obey(server, command, argument):
    if command == "token-policy":
        set_token_policy(server, argument)
    else:
        UaProcessor.send_response = send_with_wrong_signature if argument == "wrong" else SEND_RESPONSE


async def main(port, folder):
    server = Server(user_manager=Users())
    await server.init()

    # What it advertises does not resolve.
    server.set_endpoint("opc.tcp://plc.invalid:4840/peer/")
    server.socket_address = ("127.0.0.1", port)
    server.set_match_discovery_endpoint_url(False)
    server.set_match_discovery_client_ip(False)
    await secure(server, folder)

    namespace = await server.register_namespace("urn:peer")
    plant = await server.nodes.objects.add_folder(namespace, "Plant")
    await add_motor(server, plant, "Motor", is_misdefined=False)
    await add_motor(server, plant, "Misdefined", is_misdefined=True)
    await plant.add_variable(namespace, "Span", ua.Range(Low=-1.0, High=1.0))
    await add_level(server, plant)
    load = await server.nodes.objects.add_folder(namespace, "Load")
    counters = [await load.add_variable(namespace, name, 0.0) for name in ("V000001", "V000002")]
    tick = present_tick()
    await write_tick(counters, tick)

    async with server:
        counting = asyncio.create_task(count(counters, tick))
        print("READY", file=sys.stderr, flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            obey(server, *line.split())
            print(f"DONE {line.strip()}", file=sys.stderr, flush=True)
        counting.cancel()


asyncio.run(main(int(sys.argv[1]), Path(sys.argv[2])))
