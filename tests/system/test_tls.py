"""HTTPS: the versions spoken, and a new certificate without a restart."""
import http.client
import shutil
import ssl

import pytest
from support.certificates import make_certificate
from support.wire import dial, events, head, read_reply, reload


@pytest.fixture
def certificate(tmp_path):
    return make_certificate(tmp_path)


@pytest.fixture
def secure(launch, certificate):
    return launch("sampler", flags=certificate.flags, tls_context=certificate.client_context())


def shake_hands(daemon, context):
    with dial(daemon) as plain:
        return context.wrap_socket(plain, server_hostname="127.0.0.1")


def test_an_experiment_works_over_tls(secure):
    assert events(secure, "listening")[0]["url"] == secure.url
    arms = [f"worker-{number}" for number in range(20000)]
    secure.put("birds", {"arms": arms, "schedule": "round_robin"},
               headers={"Origin": secure.url}).ok(201)
    assert [entry["arm"] for entry in secure.get("birds/schedule").ok()["entries"]] == arms
    secure.post("birds/stop", b" " * 10_000_000).refused(413, "over-limit")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("version", ["TLSv1", "TLSv1_1", "TLSv1_2", "TLSv1_3"])
def test_only_tls_1_2_and_later_are_spoken(secure, certificate, version):
    context = certificate.client_context()
    context.set_ciphers("ALL:@SECLEVEL=0")  # or the client itself would refuse the old versions
    context.minimum_version = context.maximum_version = ssl.TLSVersion[version]
    if version in ("TLSv1_2", "TLSv1_3"):
        with shake_hands(secure, context) as client:
            assert client.version() == version.replace("_", ".")
    else:
        with pytest.raises((ssl.SSLError, ConnectionError)) as refusal:
            shake_hands(secure, context)
        assert "NO_PROTOCOLS_AVAILABLE" not in str(refusal.value)


def test_plain_http_and_a_stalled_handshake_get_nowhere(secure):
    with dial(secure, b"\x16\x03\x01"), dial(secure, head("GET", "/healthz")) as plain:
        with pytest.raises((ConnectionError, http.client.HTTPException)):
            read_reply(plain)
        secure.get("/healthz").ok()


def test_sighup_replaces_the_certificate(secure, certificate, tmp_path):
    renewed = make_certificate(tmp_path, "renewed")
    with shake_hands(secure, secure.tls_context) as earlier:
        shutil.copy(renewed.path, certificate.path)
        reload(secure)  # the key is still the old one
        assert len(events(secure, "reload_failed")) == 1
        secure.get("/healthz").ok()

        shutil.copy(renewed.key, certificate.key)
        reload(secure)
        with pytest.raises(ssl.SSLCertVerificationError):
            secure.get("/healthz")
        secure.tls_context = renewed.client_context()
        secure.get("/healthz").ok()

        earlier.sendall(head("GET", "/healthz"))
        read_reply(earlier).ok()
