// Of several simulations, the first screen shows the one that is chosen.
const stages = [...document.querySelectorAll(".stage")], choices = [...document.querySelectorAll(".stage-choice input")];
const showStage = (chosen) => {
  stages.forEach((stage, place) => (stage.hidden = place !== chosen));
  const unopened = stages[chosen]?.querySelector(".lab[hidden]");
  if (unopened) openLaboratory(unopened);
};
choices.forEach((choice, place) => choice.addEventListener("change", () => showStage(place)));
document.querySelector(".stage-choice")?.removeAttribute("hidden");
showStage(0);
