"""The yardstick for the browser benchmark: one Streamlit slider and one chart."""

import plotly.graph_objects as go
import streamlit as st

step = st.slider("Step", 0, 50, 0)
st.plotly_chart(go.Figure(go.Scatter(y=[(at * (step + 1)) % 53 for at in range(51)])))
