"""Read photos, scans and Paint files."""

import numpy as np
import pandas as pd
import streamlit as st

from mnist_express.batch import read_all
from mnist_express.data.examples import example_pictures
from mnist_express.errors import InputError
from mnist_express.imaging.characters import painted
from mnist_express.imaging.decode import decode
from mnist_express.imaging.finder import find_writing
from mnist_express.imaging.thumbnails import thumbnail
from mnist_express.ui import answer, markup
from mnist_express.ui.markup import plain
from mnist_express.ui.widgets import table

DOUBTFUL_FIRST = ["error", "not_a_digit", "blank", "unsure", "ok"]

state = st.session_state
title, choice = st.columns([3, 1], vertical_alignment="bottom")
title.title("Read your pictures", anchor=False)
with choice:
    model = answer.taught_model(answer.choose_model())

label = "Photos, scans or drawings: PNG, JPEG, HEIC, WebP, BMP, GIF or TIFF"
uploads = st.file_uploader(label, accept_multiple_files=True)
way = st.pills("None at hand?", ["Examples", "Camera"])
if way == "Camera" and (photo := st.camera_input("Hold the paper up to the camera", width=520)):
    uploads = [photo, *uploads]
files = {upload.file_id: (upload.name, upload.getvalue()) for upload in uploads}
if way == "Examples":
    files |= {name: (name, content) for name, content in example_pictures().items()}
    st.caption("The examples are synthetic handwriting on simulated paper, made by this project.")
if not files:
    st.info("Give it a picture of a digit, a number or several lines.")
    st.stop()

# A picture is read again only when the model or its lessons have changed.
if state.get("rows_of") != (version := (model.run_id, model.lessons.version)):
    state.rows_of, state.rows = version, {}
state.rows = rows = {key: row for key, row in state.rows.items() if key in files}
bar = st.empty()
for key, result in read_all(
    model, [key for key in files if key not in rows], lambda k: files[k][1]
):
    rows[key] = {"file": files[key][0], "text": "", "status": "error", "confidence": float("nan")}
    if isinstance(result, InputError):
        rows[key]["message"] = str(result)
    else:
        rows[key] |= {"text": result.text, "status": result.status, "message": ""}
        rows[key]["confidence"] = result.confidence or float("nan")
    bar.progress(len(rows) / len(files), f"Reading {len(rows)} of {len(files)}")
bar.empty()

results = pd.DataFrame.from_dict(rows, "index")
results = results.assign(doubt=results.status.map(DOUBTFUL_FIRST.index))
results = results.sort_values(["doubt", "confidence"], kind="stable").drop(columns="doubt")
for failed in results[results.status == "error"].head(5).itertuples():
    st.error(f"{plain(failed.file)}: {plain(failed.message)}")

if readable := [key for key in files if rows[key]["status"] != "error"]:
    shown = readable[0]
    if len(readable) > 1:
        shown = st.selectbox("Picture", readable, format_func=lambda key: files[key][0], width=420)
    picture = decode(files[shown][1])
    writing = find_writing(picture)
    reading = model.read_writing(writing)
    left, right = st.columns(2, gap="medium")
    with left:
        answer.show_boxes(picture, reading, tallest=420)
    with right:
        st.html(answer.headline(reading, "No writing was found in this picture"))
        if reading.digits:
            st.html(answer.reasons(reading.digits[answer.chosen_place(reading)], model))
            answer.teach_control(reading)
    ink = painted(writing.characters, np.r_[0, 0, writing.page.size], 440 / max(picture.size))
    steps = {"1. The picture": picture.pixels, "2. The ink that the finder marked": ink}
    blocks = [
        markup.block(
            name,
            f'<img class="mx-step" src="{markup.data_uri(thumbnail(pixels, 440), "jpeg")}" alt="">',
        )
        for name, pixels in steps.items()
    ]
    digits = markup.tiles(markup.tile(d.picture, d.character) for d in reading.digits[:100])
    st.html(markup.row(*blocks, markup.block("3. Each character in 28×28", digits)))

st.subheader("All pictures, the doubtful first", anchor=False)
table(results, "readings", [c for c in results if c != "message" or results.message.any()])
