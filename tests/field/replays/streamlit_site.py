"""A Streamlit app. Each of its forms saves a JSON file in the working folder."""

import datetime
import json
from pathlib import Path

import pandas as pd
import streamlit as st


def save(name, value):
    Path(f"{name}.json").write_text(json.dumps(value, default=str))
    st.success(f"The {name} is saved.")


st.title("Harbour office")
booking, manifest, stock = st.tabs(["Booking", "Manifest", "Stock"])
with booking, st.form("booking"):
    values = {
        "boat": st.text_input("Boat"),
        "length": st.slider("Length", 0, 100, 10),
        "services": st.multiselect("Services", ["Water", "Waste", "Fuel", "Fuel filter", "Power"]),
        "arrival": st.date_input("Arrival", datetime.date(2030, 5, 1)),
        "side": st.radio("Side", ["Port", "Starboard"]),
    }
    if st.form_submit_button("Book"):
        save("booking", values)
with manifest:
    berth = st.selectbox("Berth", [f"Berth {n}" for n in range(1, 301)])
    cargo = st.file_uploader("Cargo list")
    urgent = st.toggle("Urgent")
    if st.button("Send", disabled=cargo is None):
        save("manifest", {"berth": berth, "cargo": cargo.getvalue().decode(), "urgent": urgent})
with stock:
    parts = pd.DataFrame([{"part": f"Part {n}", "count": n * 37 % 101} for n in range(1, 61)])
    edited = st.data_editor(parts, hide_index=True, disabled=["part"])
    if st.button("Save stock"):
        save("stock", dict(zip(edited["part"], edited["count"].tolist(), strict=True)))
