"""The installed wheel: callbacks, errors, the phone's lifecycle, and the rest of the facade."""

import os
import threading
import time
import urllib.request

import nearlore as n
import pytest

GENRES = ["horror", "comedy", "westerns"]


@pytest.fixture
def catalog(tmp_path):
    items = [
        n.Item(id=f"{genre}-{at}", title=f"Film {genre} {at}", tags=[genre]) for genre in GENRES for at in range(9)
    ]
    return n.Catalog.build(str(tmp_path / "pack"), items)


def test_attributes_are_kept_filtered_on_and_given_back(tmp_path):
    value = n.AttributeValue
    items = [
        n.Item(id=str(price), title="Mug", attributes={"Price": value.NUMBER(price), "in_stock": value.FLAG(True)})
        for price in (4.5, 12.0)
    ]
    catalog = n.Catalog.build(str(tmp_path / "pack"), items)
    assert catalog.item("4.5").attributes["price"] == value.NUMBER(4.5)
    device = n.Device.in_memory(n.Options(catalog=catalog))
    [cheap] = device.recommend(n.Request(filters=["price<10 and in_stock"]))
    assert cheap.attributes == catalog.item("4.5").attributes


class Model(n.HostModel):
    def __init__(self, reply):
        self.reply, self.calls = reply, []

    def generate(self, prompt, max_tokens, grammar, control):
        self.calls.append(grammar.kind)
        return self.reply(control)

    def score(self, prompt, continuations, control):
        raise n.HostError.Failed("it gives no probabilities")

    def forget(self):
        self.calls.append("forget")

    def unload(self):
        self.calls.append("unload")


def hosted(tmp_path, catalog, model):
    device = n.Device(str(tmp_path), "ann", n.Options(catalog=catalog, model=n.LanguageModel.hosted("mine", model)))
    device.tell("I love horror")
    return device


def test_a_hosts_model_words_the_profile_and_is_told_to_forget_and_unload(tmp_path, catalog):
    model = Model(lambda _: "You adore horror.")
    device = hosted(tmp_path, catalog, model)
    device.maintain(5000)
    assert device.profile() == "You adore horror."
    assert "no probabilities" in device.api().recommend(n.Request(count=3, rerank=5000)).warnings[0]
    device.unload_model()
    device.forget(n.Erasure.EVERYTHING())
    assert model.calls == ["regex", "unload", "forget"]


def test_any_exception_in_a_callback_is_a_setback_that_quotes_nothing(tmp_path, catalog):
    wording = hosted(tmp_path, catalog, Model(lambda _: {}["zebra"])).maintain(5000).profile
    assert "threw" in wording and "zebra" not in wording


def test_closing_during_maintenance_frees_the_store(tmp_path, catalog):
    begun, errors = threading.Event(), []

    def stall(control):
        begun.set()
        while not control.should_stop():
            time.sleep(0.005)
        return ""

    def maintain():
        try:
            device.maintain(600_000)
        except n.NearloreError.Closed as error:
            errors.append(error)

    device = hosted(tmp_path, catalog, Model(stall))
    worker = threading.Thread(target=maintain)
    worker.start()
    begun.wait()
    with pytest.raises(n.NearloreError.Busy):
        n.Device(str(tmp_path), "ann", n.Options())
    device.close()
    assert n.Device(str(tmp_path), "ann", n.Options()).api().events(n.Events()).total == 1
    worker.join()
    with pytest.raises(n.NearloreError.Closed):
        device.beliefs()


def test_errors_are_typed(catalog):
    device = n.Device.in_memory(n.Options(catalog=catalog))
    for error, call in [
        (n.NearloreError.NotFound, lambda: device.record("nothing", n.Action.OPEN)),
        (n.NearloreError.InvalidInput, lambda: device.record("horror-0", n.Action.OPEN, float("nan"))),
        (n.NearloreError.InvalidInput, lambda: device.rekey(b"short")),
        (n.NearloreError.InvalidInput, lambda: device.api().tell(n.Tell(text="hi", at="the day after never"))),
        (n.NearloreError.BadFile, lambda: device.merge("{}")),
        (n.NearloreError.BadFile, lambda: device.merge("title\nAlien")),
        (n.NearloreError.BadFile, lambda: n.Tracker(b"NLtr")),
        (n.NearloreError.Refused, lambda: n.Route.quic("127.0.0.1:1", "no certificate")),
    ]:
        with pytest.raises(error):
            call()
    assert len(device.recommend(n.Request(count=2**32 - 1, offset=2))) == 25


def test_a_sync_goes_through_the_hosts_transport_or_quic_and_leaves_no_thread_or_socket(tmp_path):
    class Post(n.HostTransport):
        def exchange(self, request):
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            return opener.open(os.environ["COORDINATOR_URL"], request).read()

    def held():
        return [len(os.listdir(f"/proc/self/{kind}")) for kind in ("task", "fd")]

    before = held()
    device = n.Device(str(tmp_path), "ann", n.Options(catalog=n.Catalog.load(os.environ["PACK"])))
    for film in device.recommend(n.Request(count=3)):
        device.record(film.item_id, n.Action.FINISH)
    with pytest.raises(n.NearloreError.NotAllowed):
        device.sync(n.Route.hosted(Post()))
    device.set_sharing(n.Consent(sharing=n.Sharing.CONCEPTS, invitation=os.environ["INVITATION"]))
    preview = device.preview()
    assert device.sync(n.Route.hosted(Post())).sent == preview != []
    route = n.Route.quic(os.environ["COORDINATOR"], os.environ["CERTIFICATE"])
    assert device.sync(route).sent == [] and len(device.api().sharing(n.ReadSharing()).ledger) == 1
    device.maintain(1000)
    device.close()
    assert held() == before


def test_the_engine_obeys_the_host_and_unloading_frees_its_threads(catalog):
    def threads():
        return len(os.listdir("/proc/self/task"))

    with pytest.raises(n.NearloreError.Model, match="memory cap"):
        n.Engine(os.environ["MODELS"], 1, 20).language_model("smollm2-135m")
    before = threads()
    model = n.Engine(os.environ["MODELS"], 3, 1000).language_model("smollm2-135m")
    device = n.Device.in_memory(n.Options(catalog=catalog, model=model))
    device.tell("I love horror")
    assert device.maintain(600_000).profile == "the model worded the profile"
    assert threads() <= before + 3
    device.unload_model()
    assert threads() == before


def test_conversations_corrections_tasks_and_attempts(catalog):
    device = n.Device.in_memory(n.Options(catalog=catalog))
    api = device.api()
    actions = [n.Record(item_id=f"horror-{at}", id=str(at), at=at) for at in range(4)]
    api.record_history(n.RecordHistory(actions=actions))
    device.maintain(5000)
    belief = device.beliefs()[0]
    assert len(api.explain(n.Explain(id=belief.id)).evidence) == 4
    assert api.correct(n.Correct(belief=belief.id, never=True)).basis == n.Basis.RULE

    prompt = api.converse(n.Converse(count=3))
    assert prompt.kind != n.PromptKind.OVER
    assert api.converse(n.Converse(conversation=prompt.conversation, reply="quit", count=3)).kind == n.PromptKind.OVER

    step = n.Step(name="book", needs=["city", "hotel"])
    api.declare(n.Declare(task="trip", variables=[n.Variable(name="city"), n.Variable(name="hotel")], steps=[step]))
    api.observe(n.Observe(task="trip", readings=[n.Reading(variable="city", value="York")]))
    brief = api.brief(n.Brief(task="trip", step="book", tokens=100))
    assert (brief.values, brief.gaps) == ({"city": "York"}, {"hotel": n.VariableStatus.MISSING})

    steps = [n.DemonstratedStep(view="A kettle", action="boil kettle", progress=1)]
    api.demonstrate(n.Demonstrate(task="tea", goal="Make tea", steps=steps))
    acted = api.act(n.Act(task="tea", goal="Make tea", view="A kettle", actions=["feed cat", "boil kettle"]))
    assert acted.advice == "boil kettle"
    assert api.check(n.Check()).faults == []
