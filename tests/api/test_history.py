from tests.api.served import served, without_agents


async def test_usage_sessions_and_search_answer_as_the_commands_do(recorded):
    async with served(without_agents(recorded)) as api:
        usage = await api.get("/api/usage", by="model", timezone="Asia/Tokyo", since="2020-01-01")
        sessions = await api.get("/api/sessions", limit=5)
        first = sessions["sessions"][0]
        word = first["title"].split()[0]
        found = await api.get("/api/search", q=word, **{"in": "conversation"})
        later = await api.get("/api/sessions", limit=2, offset=3)
        shown = await api.get(f"/api/sessions/{first['id']}")
        for path, problem in {
            "/api/usage?since=soon": (400, "INVALID_SINCE"),
            "/api/usage?timezone=Mars": (400, "INVALID_TIMEZONE"),
            "/api/usage?by=colour": (400, "INVALID_BY"),
            "/api/sessions?limit=-1": (400, "INVALID_LIMIT"),
            "/api/search?q=%20": (400, "INVALID_Q"),
            "/api/sessions/nothing": (404, "SESSION_NOT_FOUND"),
        }.items():
            assert (await api("GET", path)).problem == problem
    assert usage["rows"] and usage == recorded.json("usage", "--by", "model")
    assert sessions == recorded.json("sessions", "--limit", "5")
    assert later["sessions"] == sessions["sessions"][3:]
    assert found["total"] and found == recorded.json("search", word, "--in", "conversation")
    assert shown["markdown"] == recorded.run("show", first["id"]).stdout
