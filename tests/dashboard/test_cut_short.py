"""A change is kept though the next click ends its run while it is being stored."""

from streamlit.testing.v1 import AppTest


def page():
    import streamlit as st

    from fairshift_dashboard.widgets.binding import bound, turn_to

    kept = st.session_state.setdefault("kept", {"name": "", "tries": 0})

    def store(name):
        kept["tries"] += 1
        if kept["tries"] == 1:
            st.stop()  # as Streamlit does when a newer request arrives
        kept["name"] = name

    turn_to("page")
    st.text_input("Name", **bound("name", kept["name"], store))


def test_a_change_whose_run_was_cut_short_is_stored_by_the_next_and_only_once():
    app = AppTest.from_function(page, default_timeout=180).run()
    app.text_input[0].input("typed").run()
    assert app.session_state["kept"] == {"name": "", "tries": 1}
    app.run().run()
    assert app.session_state["kept"] == {"name": "typed", "tries": 2}
    assert app.text_input[0].value == "typed"
