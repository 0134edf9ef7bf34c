// A cell's crop beside a text field. Enter sends the text with the cell that it was typed for.
export default ({ data, parentElement, setTriggerValue }) => {
  const form = parentElement.querySelector(".mx-editor");
  const field = form.querySelector("input");
  form.querySelector("img").src = data.crop;
  form.querySelector("b").textContent = data.title;
  form.querySelector("small").textContent = data.where;
  if (form.dataset.cell !== data.cell) {
    field.value = data.text;
    form.dataset.cell = data.cell;
    if (data.focus) {
      field.focus();
      field.select();
    }
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    setTriggerValue("entered", { cell: data.cell, text: field.value });
  };
};
